"""SSIM from the error figures of an encode that the user ran."""
