"""The ABAW challenge's trial file."""

from collections import Counter
from pathlib import Path

from ..base.errors import UserError, listed
from ..base.files import private_folder, write_text
from ..base.params import load_params
from ..base.paths import PARAMS, PREDICTIONS, SUBMISSION, from_study
from ..base.tables import read_rows
from ..corpus import bah
from ..corpus.layouts import require_corpus
from ..corpus.study import UNLABELLED_PREFIX


def write_trial(study: Path, trial: int, template: Path | None, out: Path | None) -> Path:
    params = load_params(study / PARAMS)
    if not params.data.unlabelled:
        raise UserError(
            "data.unlabelled is not set in params.yaml. Point it at the private set, and run `dvc repro`."
        )
    folder = from_study(params.data.unlabelled)
    ids = [clip.clip_id for clip in require_corpus(folder, "data.unlabelled", [], params.codes)]
    if template is None and (root := bah.find(folder)) and (root / "video.csv").is_file():
        template = root / "video.csv"
    order = _template_order(template, ids) if template else ids
    rows = {row["clip_id"]: row for row in read_rows(study / PREDICTIONS) if row["label"] is None}
    lines, problems = [], []
    for clip_id in order:
        row = rows.get(UNLABELLED_PREFIX + clip_id) or rows.get(clip_id)
        if row is None or row["probability"] is None:
            problems.append(
                f"{clip_id}: {row['problem'] if row else 'it is not among the unlabelled predictions'}"
            )
            continue
        # The validator wants p0 + p1 == 1.0 as floats, which complements at four decimals are.
        p1 = round(_around_a_half(row["probability"], row.get("threshold", 0.5)) * 10_000)
        p1 = max(p1, 5001) if row["prediction"] else min(p1, 4999)
        lines.append(f"{clip_id},{(10_000 - p1) / 10_000:.4f},{p1 / 10_000:.4f},{row['prediction']}")
    if problems:
        raise UserError(listed("These clips have no prediction. Mend them, and run `dvc repro`:", problems))
    path = private_folder(out or study / SUBMISSION) / f"trial-{trial}.txt"
    if path.exists() and path.read_text(encoding="utf-8") != "\n".join(lines):
        raise UserError(f"{path} holds another model's trial. Choose another --trial (0 to 4), or delete it.")
    write_text(path, "\n".join(lines))
    return path


def _around_a_half(probability: float, threshold: float) -> float:
    """Scale the odds so that the threshold lies at 0.5. The order stays, and the label is the likelier."""
    shown, not_shown = probability * (1 - threshold), (1 - probability) * threshold
    return shown / (shown + not_shown)


def _template_order(template: Path, ids: list[str]) -> list[str]:
    """Read the first column of each line. The organisers' validator would not notice a wrong order."""
    lines = template.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    order = [first for line in lines if (first := line.split(",")[0].strip().strip('"'))]
    if order and order[0] not in ids and not Path(order[0]).suffix:
        del order[0]  # a header
    problems = [f"{clip_id} is listed twice" for clip_id, count in Counter(order).items() if count > 1]
    problems += [f"{clip_id} is not listed" for clip_id in sorted(set(ids) - set(order))]
    if problems:
        raise UserError(
            listed(f"{template} does not match data.unlabelled. Use the template of this set:", problems)
        )
    return order
