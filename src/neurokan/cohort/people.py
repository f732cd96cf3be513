"""Decide for one person: which images are used and under which label, or why none is."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from neurokan.cohort.cells import number
from neurokan.cohort.clinical.chart import Chart
from neurokan.cohort.labels import LeftOut, exam_at, label_of
from neurokan.cohort.layouts.image import Image
from neurokan.cohort.layouts.scanner import field_strength
from neurokan.cohort.names import adni_id, months_in, natural_order, person_key, visit_key
from neurokan.config.settings import Cohort

_WITHDRAWN_SITE, _WITHDRAWN_RIDS = "381", range(10_000, 11_000)


@dataclass(frozen=True)
class Visit:
    candidates: list[Image]
    """Best first. The first that converts is used."""
    day: date | None


@dataclass(frozen=True)
class Person:
    subject: str
    images: Sequence[Image]
    chart: Chart

    def decide(self, rules: Cohort, by_diagnoses: bool) -> tuple[str, list[Visit]]:
        """The label, which may be empty, and the scans. Raises `LeftOut`."""
        visits = self._visits(rules)
        # A loose OAS2_0001_MR1 is a subject of its own, to which the label of MR2 does not apply.
        own_visit = visit_key("", self.subject)
        listed = [
            pair for pair in self.chart.labels if pair[1] and (not own_visit or pair[0] in ("", own_visit))
        ]
        given = {label for _, label in listed} | {image.label for image in self.images if image.label}
        if len(given) > 1:
            raise LeftOut("conflicting labels", ", ".join(sorted(given)))
        if by_diagnoses and not given:
            label, chosen = self._diagnosed(visits, rules)
            return label, visits if self.images[0].is_slice else chosen
        if self.images[0].rank is not None:
            visits = [_first_named(visits, {visit for visit, _ in listed})]
        return min(given, default=""), visits

    def unlabelled_visits(self, rules: Cohort) -> list[Visit]:
        visits = self._visits(rules)
        return visits if self.images[0].rank is None else visits[:1]

    def covariates(self, visit: Visit, rules: Cohort) -> dict[str, str]:
        best, found = visit.candidates[0], {}
        if adni := adni_id(self.subject):
            found["site"] = adni[0]
        if visit.day and (exam := exam_at(visit.day, self.chart.exams, rules)) and exam.phase:
            found["phase"] = exam.phase
        if best.rank is not None and (tesla := next(filter(None, map(field_strength, visit.candidates)), "")):
            found["field_strength"] = tesla
        charted = self.chart.covariates(_visit_of(best), visit.day, rules.max_gap_days)
        # A row of the user's own table says most of its scan; ADNI's lists of images say least.
        layers = [found, charted, best.covariates] if best.rank is None else [best.covariates, found, charted]
        merged: dict[str, str] = {}
        for name, value in (item for layer in layers for item in layer.items()):
            merged[name] = value or merged.get(name, "")
        return merged | {name: best.covariates[name] for name in ("image_id",) if name in best.covariates}

    def _visits(self, rules: Cohort) -> list[Visit]:
        """Earliest first. Where the layout does not rank images, each is a visit of its own."""
        site, rid = adni_id(self.subject) or ("", 0)
        if site == _WITHDRAWN_SITE and rid in _WITHDRAWN_RIDS and not rules.keep_withdrawn:
            raise LeftOut("withdrawn by ADNI")
        if not self.images:
            raise LeftOut("no scan was found")
        grouped: dict[tuple[str, str], list[Image]] = defaultdict(list)
        for image in self.images:
            if not image.unusable:
                grouped[(image.session, "") if image.rank else ("", image.path)].append(image)
        if not grouped and self.images[0].rank is None:
            raise LeftOut(self.images[0].unusable)
        if not grouped:
            names = {image.covariates.get("series") or image.path.rpartition("/")[2] for image in self.images}
            raise LeftOut("no T1 scan was found", f"only {', '.join(sorted(names))}")
        visits = []
        for (_, path), images in grouped.items():
            images = images[:1] if path else sorted(images, key=lambda image: image.rank or ())
            visits.append(Visit(images, images[0].day or self.chart.day_of(_visit_of(images[0]))))
        visits.sort(key=_session_order)
        return (
            sorted(visits, key=lambda visit: visit.day or date.max) if all(v.day for v in visits) else visits
        )

    def _diagnosed(self, visits: list[Visit], rules: Cohort) -> tuple[str, list[Visit]]:
        """The earliest visit with a diagnosis decides. Trying later ones would choose scans by outcome."""
        exams = self.chart.exams
        if self.chart.undated - {exam.state for exam in exams}:
            raise LeftOut("a diagnosis has no date")
        if not exams:
            raise LeftOut("no diagnosis is recorded" if self.chart.visits else "not in the diagnosis tables")
        if not (dated := [(visit.day, visit) for visit in visits if visit.day]):
            raise LeftOut("the scan's date is unknown", "keep ADNI's folders, or add its list of images")
        day, visit = next((pair for pair in dated if exam_at(pair[0], exams, rules)), dated[0])
        label = label_of(day, exams, rules)
        if label == "CN" and person_key(self.subject).startswith("OAS"):
            facts = self.chart.covariates(_visit_of(visit.candidates[0]), day, rules.max_gap_days)
            age = number(facts.get("age") or facts.get("age_bl", ""))
            if age is not None and age < rules.min_control_age:
                raise LeftOut(f"a control under {rules.min_control_age} years of age")
        return label, [visit]


def _first_named(visits: list[Visit], named: set[str]) -> Visit:
    """The earliest visit that the labels are for. Labels that name no session or image are for any."""
    for place, visit in enumerate(visits):
        if images := [image for image in visit.candidates if image.covariates.get("image_id") in named]:
            return Visit(images, visit.day)
        key = _visit_of(visit.candidates[0])
        is_baseline = not place and months_in(key) is None
        if not named or named & {"", key} or (is_baseline and "m0" in named):
            return visit
    raise LeftOut("no T1 scan of the labelled visit was found", ", ".join(sorted(named)))


def _visit_of(image: Image) -> str:
    return visit_key(image.session, image.subject)


def _session_order(visit: Visit) -> tuple[object, ...]:
    key = _visit_of(visit.candidates[0])
    return not key, key != "m0", natural_order(key), visit.candidates[0].path
