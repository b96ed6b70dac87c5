"""`server verify`: the whole verification of any record, as it is installed here."""

from lspgate.api import Call, Failure, Result, counted
from lspgate_lsp.manage.control import ServerId, launch_for
from lspgate_lsp.manage.verification import scratch, verify
from lspgate_servers.catalog.launch import Launch
from lspgate_servers.catalog.records import built_in, catalog_of
from lspgate_servers.catalog.samples import SYNTAX_FAULT, Sample
from lspgate_servers.catalog.schema import ServerRecord
from lspgate_servers.services import LspServices

_WRONG = ("wrong-verdict", "unconfirmed", "unsupported-language")
"""It answered, and not as it must. Any other failure leaves the outcome unknown."""


async def verify_server(services: LspServices, call: Call, params: ServerId) -> Result:
    record = catalog_of(call.config).find(params.id)
    if record.wrappers:  # It runs only the sample, so the workspace needs no trust.
        record = record.model_copy(update={"wrappers": []})
    launch, _ = await launch_for(services, call, record)
    rows, lines = [], [f"Command: {' '.join(launch.argv)}"]
    for sample in record.samples or [_borrowed(record)]:
        try:
            if not record.samples and not await _sees_imports(services, call, launch, sample):
                sample = sample.model_copy(update={"breaking": {}})
            count = await verify(services, call, launch, sample)
            imports = "with" if sample.breaking else "without"
            passed, detail = True, f"{counted(count, 'right verdict')}, {imports} changed imports."
        except Failure as failure:
            if failure.reason not in _WRONG:
                raise
            passed, detail = False, failure.message
        rows.append({"file": sample.file, "passed": passed, "detail": detail})
        lines.append(f"{'passed' if passed else 'FAILED'}  {sample.file}: {detail}")
    passed = all(row["passed"] for row in rows)
    if not (passed or record.samples):
        lines.append("That sample was not made for it. If it needs another, give it `samples`.")
    lines.append(f"{record.id} {'passes' if passed else 'fails'} on {call.place.name}.")
    data = {"id": record.id, "passed": passed, "samples": rows}
    return Result("ok" if passed else "problems", "\n".join(lines), data=data, exit=int(not passed))


def _borrowed(record: ServerRecord) -> Sample:
    """Another record's project, or an empty file. Only a syntax fault is any server's business."""
    known = [sample for other in built_in().values() for sample in other.samples]
    fitting = [sample for sample in known if record.serves(sample.file.rpartition("/")[2])]
    if fitting:
        best = max(fitting, key=lambda sample: bool(sample.breaking))
        return best.model_copy(update={"fault": SYNTAX_FAULT})
    for name in (*(f"main{ending}" for ending in record.extensions), *record.filenames):
        return Sample(file=name)
    raise Failure("bad-config", f"The [[server]] `{record.id}` claims no file. Add `extensions`.")


async def _sees_imports(services: LspServices, call: Call, launch: Launch, sample: Sample) -> bool:
    """A linter does not, even when it starts with the import already changed."""
    if not sample.breaking:
        return False
    async with scratch(services, call, launch) as project:
        await project.write({**sample.others, **sample.breaking, sample.file: sample.good})
        return bool(await project.faults(sample.file))
