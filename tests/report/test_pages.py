import base64
import re
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

import verisamp as vs

HOSTILE = '_<script>alert("x")</script> $\\frac{$ \x07 & 量'


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data

    @property
    def plots(self):
        return [words(base64.b64decode(link.partition(",")[2])) for link in self.links if link.startswith("data:")]


def words(svg):
    return " ".join(ElementTree.fromstring(svg).itertext())


@pytest.fixture(scope="module")
def report():
    cases = [
        ("lmc", "logcosh", ["kl=4", "invariant"]),
        ("lmc", "gaussian", "contracts"),
        ("lmc", "gaussian:d=3", "weak=2"),
        ("zigzag", "gaussian", "mixes"),
        ("hmc", "gaussian", "strong=1"),
    ]
    return vs.Report(alpha=1e-3, results=[result for case in cases for result in vs.check(*case, threads=1)])


def test_page_holds_every_verdict_and_kind_of_plot_and_nothing_from_outside(report, tmp_path):
    report.save_html(tmp_path / "a.html")
    page = Page((tmp_path / "a.html").read_text())
    assert all(result.reason in page.text and result.verdict.upper() in page.text for result in report)
    assert all(link.startswith(("data:", "#")) for link in page.links)
    drawn = " ".join(page.plots)
    for label in ("slope 4", "the sampler's law", "margin", "Eberle's bound", "bias against", "hypocoercivity bound"):
        assert label in drawn


def test_a_loaded_report_draws_the_same_plots(report, tmp_path):
    report.save(tmp_path / "a.json")
    for ours, loaded in zip(report.plot().axes, vs.Report.load(tmp_path / "a.json").plot().axes, strict=True):
        assert ours.get_title() == loaded.get_title()
        for first, second in zip(ours.lines, loaded.lines, strict=True):
            np.testing.assert_array_equal(first.get_xydata(), second.get_xydata())


def test_plots_show_the_numbers_of_the_result(report):
    errors, law = report.plot(0).axes
    assert errors.lines[0].get_xydata().tolist() == sorted([p["tau"], p["kl"]] for p in report.results[0].points)
    x, density = law.lines[0].get_data()
    assert np.trapezoid(density, x) == pytest.approx(1, abs=1e-3)


def test_users_text_stays_text(report):
    named = replace(report, results=[replace(report.results[0], sampler=HOSTILE, reason=HOSTILE, replay=HOSTILE)])
    page = Page(named._repr_html_())
    assert not page.tags & {"script", "html", "body"}
    assert page.text.count(HOSTILE) == 4
    assert '<script>alert("x")</script> $\\frac{$' in words(named.plot().rendered("svg"))


def test_users_text_stays_text_in_a_legend():
    lmc = vs.sampler(name="_<b>$x$")(lambda x, U, tau, noise: x - tau * U.grad(x) + np.sqrt(2 * tau) * noise.normal(1))
    page = Page(vs.compare(lmc, "gaussian", "w1=0.1", threads=1)._repr_html_())
    assert "b" not in page.tags
    assert "_<b>$x$" in page.plots[0]


def test_styles_for_a_notebook_touch_nothing_else(report):
    style = re.search("<style>(.*)</style>", replace(report, results=report.results[-1:])._repr_html_(), re.DOTALL)[1]
    selectors = [selector.strip() for rule in re.findall(r"([^{}]+)\{", style) for selector in rule.split(",")]
    assert len(selectors) > 10
    assert all(selector.startswith(".verisamp") for selector in selectors)


def test_results_with_missing_numbers_still_draw(report):
    def blank(result):
        kept = "tau", "t", "steps", "observable"
        points = [{key: value if key in kept else None for key, value in p.items()} for p in result.points]
        return replace(result, points=points, details={}, estimate=None, expected=None)

    figure = replace(report, results=list(map(blank, report))).plot()
    assert "nothing to draw" in words(figure.rendered("svg"))


def test_a_figure_is_saved_in_the_same_bytes_each_time(tmp_path):
    laws = vs.law("rslmc", "logcosh", tau=[0.2, 0.1], metrics=["kl", "w1"])
    for name in "ab":
        laws.plot().save(tmp_path / f"{name}.svg")
    assert (tmp_path / "a.svg").read_bytes() == (tmp_path / "b.svg").read_bytes()
    assert "law at tau = 0.2" in words((tmp_path / "a.svg").read_bytes())
    with pytest.raises(vs.InputError, match="no folder"):
        laws.plot().save(tmp_path / "missing" / "a.svg")
