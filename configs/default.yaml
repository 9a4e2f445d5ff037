# Every setting, with its default. Copy this file, change what you need, and pass it with --config.
# Each key is also a flag: max_bitrate is --max-bitrate. `null` leaves the choice to the planner.

# Search
effort: balanced        # fast, balanced or exhaustive
prior: null             # a file from scripts/fit_prior.py

# Encoder
encoder: x264           # x264, x265, svtav1, vp9, or a plugin's name
preset: null            # the encoder's own default, such as medium
encoder_options: {}     # more FFmpeg options, such as {tune: film}
custom_encoder: null    # describes any other FFmpeg encoder; see docs/encoders.md
rate_control: crf       # crf or two-pass
peak_ratio: 2           # a rung's peak cap over its average
gop_seconds: 2

# Shots; see docs/per-shot.md
per_shot: false
max_gop_seconds: null   # 1.25 times gop_seconds
max_crf_rise: 3

# Limits
target: null            # ssim=0.98, vmaf=95 or crf=23; by default the encoder's usual CRF at full size
metric: ssim            # what the hull is built on: ssim or vmaf
min_bitrate: null       # such as 300k; by default the ladder reaches down to about 145k
max_bitrate: null       # such as 4.5M; by default 8M up to 1080p, 20M above, and twice the source's bitrate
rungs: null             # exactly this many
max_rungs: null
min_step: null          # bitrate ratios between neighbours; by default 1.5 to 2
max_step: null
sizes: null             # such as [360p, 720p, 1920x1080]; by default the source's and the usual ones below it
force_sizes: []         # sizes that get a rung even off the hull
max_size: null
max_fps: null           # 60
min_crf: null           # by default the encoder's useful range
max_crf: null

# Audience; see docs/audience.md
audience: null          # mixed, mobile, television, or a YAML or CSV file
optimise: null          # steps, quality or traffic
expected_ssim: null
headroom: 0.2
fixed_ladder: null      # apple-h264, apple-hevc, or a YAML or CSV file

# Source; see docs/sources.md. `null` means as the file says.
stream: null
start: null             # such as 90 or 1:30
end: null
crop: null              # WIDTH:HEIGHT:X:Y
rotate: null
mirror: null
pixel_aspect: null
deinterlace: auto       # auto, off, frame or field
field_order: null
fps: null
colour_range: null
colour_matrix: null
colour_primaries: null
colour_transfer: null
bit_depth: null
keep_hdr: false
salvage: false

# Delivery; see docs/delivery.md
audio: null             # all, none, or indices and languages; by default the main track
audio_bitrate: 128k
segment_seconds: 6
cellular: false
