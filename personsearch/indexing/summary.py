"""What a run of indexing has to say at its end."""

from personsearch.indexing.label_files import Labels
from personsearch.indexing.store.contents import Contents, base_folder, relative_name
from personsearch.indexing.update import Update
from personsearch.indexing.walk import Survey
from personsearch.tables import printable

MOST_LISTED = 20  # rows of the labels


def of(update: Update, contents: Contents, labels: Labels | None, stranded_marks: int, features: str) -> list[str]:
    """`features` are those that searches will use by default."""
    files, base = contents.files, base_folder(update.roots, set(update.hashes))
    notes = [f"Skipped {relative_name(file, base)}: {cause}" for file, cause in sorted(update.problems.items())]
    notes += [f"{file}: {problem}" for file, problem in files[["file", "problem"]].dropna().itertuples(index=False)]
    if copies := len(update.hashes) - len(set(update.hashes.values())):
        notes.append(f"Files that are copies of others, and listed once: {copies}.")
    if update.unreachable:
        advice = "If they are gone for good, index with prune."
        notes.append(f"Files that cannot be reached, and were kept: {update.unreachable}. {advice}")
    if labels and labels.unmatched:
        shown = ", ".join(labels.unmatched[:MOST_LISTED]) + (", ..." if len(labels.unmatched) > MOST_LISTED else "")
        notes.append(f"Rows of the labels that match no file ({len(labels.unmatched)}): {shown}")
    models = contents.database.meta("models")
    is_modern = files["models"] == models
    if models and is_modern.any() and not is_modern.all():
        lacking = (~is_modern).sum()
        notes.append(f"Files out of reach that lack modern features: {lacking}. Searches use the {features} ones.")
    notes += passed_over(update.found)
    if stranded_marks:
        notes.append(f"Marks on files that are gone or have changed, kept for their return: {stranded_marks}.")
    return [printable(note) for note in notes]


def passed_over(found: Survey) -> list[str]:
    counts = ", ".join(f"{count} ({reason})" for reason, count in found.passed_over.most_common() if count)
    return [printable(f"Pictures, sounds and videos that were passed over: {counts}.")] if counts else []
