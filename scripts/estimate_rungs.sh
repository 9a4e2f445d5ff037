#!/bin/sh
# An example wrapper: encode three rungs with your own ffmpeg command, and print each one's estimated SSIM.
# VP9 writes its PSNR to the vstats file in ffmpeg 5.1 too; x264 needs 7.1.
set -eu
[ $# -eq 2 ] || { echo "usage: estimate_rungs.sh VIDEO NEW_FOLDER" >&2; exit 2; }
video=$1 folder=$2
mkdir -- "$folder"

for rung in 234:42 288:38 360:34; do
    height=${rung%:*} crf=${rung#*:}
    name=$folder/${height}p
    ffmpeg -nostdin -v error -i "file:$video" -an -map_metadata -1 \
        -vf "scale=-2:$height:flags=lanczos" -pix_fmt yuv420p -c:v libvpx-vp9 -b:v 0 -crf "$crf" -cpu-used 5 \
        -flags +psnr -vstats_file "$name.log" "file:$name.webm"
    estimate=$(ladder estimate --log="$name.log" --encoded="$name.webm" -- "$video")
    printf '%s\n' "$estimate" | sed -n "s/^SSIM */${height}p /p"
done
