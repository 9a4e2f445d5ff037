# Phones on metered connections: a short ladder of small pictures.
max_size: 720p
max_fps: 30
max_bitrate: 2.5M
max_rungs: 5
audio_bitrate: 96k
