"""What `visstat run` does, from its options to its table, file, picture and data source."""

import argparse
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from tabpy_visstat import plots
from tabpy_visstat.calls.declaration import Function
from tabpy_visstat.cli.inputs import read_input
from tabpy_visstat.cli.long_work import long_work, report
from tabpy_visstat.extras import require
from tabpy_visstat.files import checks, scoring, writing
from tabpy_visstat.files.formats import delimited_output
from tabpy_visstat.files.job import Job, prepare
from tabpy_visstat.files.replacing import refuse_unwritable, replacing
from tabpy_visstat.files.source import STANDARD_STREAM, Progress, Query, Source
from tabpy_visstat.streams import writing_output


def run(options: argparse.Namespace) -> None:
    function, source, typed, hints = read_input(options)
    target = None if options.out in (None, STANDARD_STREAM) else Path(options.out)
    _refuse_impossible(options, function, source, target)
    with long_work() as progress:
        job = prepare(
            function,
            source,
            typed,
            hints,
            score=Source(options.score) if options.score else None,
            every_column=bool(options.plot),
            also_read=[name for key in options.unique for name in (key, *key.split(","))],
            progress=progress,
        )
        _compute_and_check(job, options, progress)
        remarks = job.remarks() + _deliver(job, options, target, progress)
    if options.out == STANDARD_STREAM:
        with writing_output():
            for block in delimited_output.blocks(job.result(as_typed=True), job.style):
                sys.stdout.buffer.write(block)
    elif not (target or options.publish):
        from tabpy_visstat.cli.printing import print_result

        print_result(job)
    report(remarks, [target, options.plot], options.publish)


def _refuse_impossible(
    options: argparse.Namespace,
    function: Function,
    source: Source | Query | None,
    target: Path | None,
) -> None:
    """Before the work starts."""
    files = [source.name if isinstance(source, Source) else None, options.score]
    inputs = [Path(name) for name in files if name]
    if options.score:
        scoring.learning_set(function)
    if target:
        refuse_unwritable(target, *inputs)
        writing.refuse_unknown_format(target)
    if options.plot:
        plots.refuse_impossible(function, options.plot.suffix)
        refuse_unwritable(options.plot, *inputs)
    if options.publish:
        from tabpy_visstat.client.publish import destination

        destination(options.publish)
        require("tableauhyperapi", "--publish")


def _compute_and_check(job: Job, options: argparse.Namespace, progress: Progress) -> None:
    with job.naming_rows():
        for key in options.unique:
            checks.refuse_repeats(job, key)
        progress(f"Computing {job.tables.function.name} on {job.tables.call.size:,} rows")
        job.tables[job.tables.wanted.name]  # Computed here, and kept for the later steps.
        if options.max_left_out is not None:
            checks.refuse_left_out(job, options.max_left_out)
        if options.publish or options.max_left_out is not None:
            checks.refuse_no_results(job)


def _deliver(
    job: Job, options: argparse.Namespace, target: Path | None, progress: Progress
) -> list[str]:
    """Files are replaced last, once every step has succeeded. Returns remarks on the picture."""
    remarks, extract = [], None
    with ExitStack() as drafts:
        if options.plot:
            progress("Drawing")
            with (
                job.naming_rows(),
                drafts.enter_context(replacing(options.plot)).open("wb") as file,
            ):
                remarks = plots.save(job.tables, file, options.plot.suffix)
        if target:
            draft = drafts.enter_context(replacing(target))
            table = job.result(as_typed=not writing.stores_types(target))
            writing.write(table, draft, job.style, progress)
            extract = draft if draft.suffix == ".hyper" else None
        if options.publish:
            from tabpy_visstat.client.publish import destination, publish

            if not extract:
                extract = Path(drafts.enter_context(TemporaryDirectory()), "results.hyper")
                writing.write(job.result(), extract, job.style, progress)
            progress(f"Publishing {extract.stat().st_size / 1e6:,.1f} MB")
            publish(extract, destination(options.publish))
    return remarks
