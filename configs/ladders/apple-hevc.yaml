# The 16:9 HEVC SDR example ladder of Apple's HLS authoring specification.
name: Apple HEVC
rungs:
  - {size: 360p, bitrate: 145}
  - {size: 432p, bitrate: 300}
  - {size: 540p, bitrate: 600}
  - {size: 540p, bitrate: 900}
  - {size: 540p, bitrate: 1600}
  - {size: 720p, bitrate: 2400}
  - {size: 720p, bitrate: 3400}
  - {size: 1080p, bitrate: 4500}
  - {size: 1080p, bitrate: 5800}
  - {size: 1440p, bitrate: 8100}
  - {size: 2160p, bitrate: 11600}
  - {size: 2160p, bitrate: 16800}
