# The 16:9 H.264 example ladder of Apple's HLS authoring specification.
name: Apple H.264
rungs:
  - {size: 234p, bitrate: 145}
  - {size: 360p, bitrate: 365}
  - {size: 432p, bitrate: 730}
  - {size: 432p, bitrate: 1100}
  - {size: 540p, bitrate: 2000}
  - {size: 720p, bitrate: 3000}
  - {size: 720p, bitrate: 4500}
  - {size: 1080p, bitrate: 6000}
  - {size: 1080p, bitrate: 7800}
