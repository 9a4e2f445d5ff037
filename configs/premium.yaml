# Large screens: a finer top rung, closer steps, and more encoding time for each bit.
preset: slow
target: crf=20
min_bitrate: 350k
max_bitrate: 25M
min_step: 1.4
max_step: 1.7
