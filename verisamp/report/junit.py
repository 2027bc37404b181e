"""JUnit XML, for continuous-integration servers."""

import re
from collections import Counter
from collections.abc import Sequence
from xml.etree import ElementTree

from verisamp.model.result import Result, Verdict

# An inconclusive check must not show as green: a claim is verified only by a pass.
_TAGS = {Verdict.FAIL: "failure", Verdict.INCONCLUSIVE: "error", Verdict.SKIP: "skipped"}
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def junit(results: Sequence[Result]) -> str:
    counts = Counter(_TAGS.get(result.verdict) for result in results)
    totals = {
        "tests": len(results),
        "failures": counts["failure"],
        "errors": counts["error"],
        "skipped": counts["skipped"],
    }
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", {name: str(count) for name, count in totals.items()})
    suite.attrib.update(name="verisamp", time=f"{sum(result.seconds for result in results):.3f}")
    for result in results:
        name = f"{result.claim} on {result.target}"
        case = ElementTree.SubElement(
            suite, "testcase", classname=result.sampler, name=name, time=f"{result.seconds:.3f}"
        )
        if result.verdict in _TAGS:
            outcome = ElementTree.SubElement(
                case, _TAGS[result.verdict], message=result.reason, type=result.verdict.value
            )
            outcome.text = f"{result.reason}\nreplay: {result.replay}"
    ElementTree.indent(root)
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n'
        + _NOT_XML.sub("\ufffd", ElementTree.tostring(root, "unicode"))
        + "\n"
    )
