"""A plan's rungs as a table."""

from ladder.exporter import Exporter
from ladder.schema import Plan
from ladder.spreadsheet import csv_text

COLUMNS = "name,encoder,preset,width,height,fps,rate_control,crf,bitrate_kbps,maxrate_kbps,bufsize_kbps,gop_frames,ssim"


class CsvTable(Exporter):
    signature = COLUMNS + ",worst_ssim,psnr,"

    def render(self, plan: Plan) -> str:
        metrics = sorted({metric for rung in plan.rungs for metric in rung.scores})
        rows: list[list[object]] = [[*self.signature.rstrip(",").split(","), *metrics, "source", "reason"]]
        for rung in plan.rungs:
            recipe = plan.recipe(rung)
            rate_control = "two-pass" if rung.two_pass_kbps else "crf-per-gop" if rung.gop_crf else "crf"
            rows.append(
                [
                    *(rung.name, rung.encoder, recipe.preset, rung.width, rung.height, f"{float(rung.fps):g}"),
                    *(rate_control, rung.crf if rate_control == "crf" else "", rung.two_pass_kbps or rung.bitrate_kbps),
                    *(rung.maxrate_kbps, rung.bufsize_kbps, recipe.keyint, rung.ssim, rung.worst.ssim, rung.psnr),
                    *(rung.scores.get(metric, "") for metric in metrics),
                    *(plan.source.name, rung.reason),
                ]
            )
        return csv_text(rows)
