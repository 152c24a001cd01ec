"""Runs OSRM's preprocessing on a map, once, and records what it cost."""

import gzip
import json
import resource
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import osrm

OSRM_HOME = Path(osrm.__file__).parent


def prepare(source: Path, cache: Path) -> tuple[Path, dict[str, float]]:
    """Returns the base path of OSRM's files for a map, and each step's processor seconds."""
    name = source.name.split(".")[0]
    folder = cache / name
    base = folder / f"{name}.osrm"
    record = folder / "seconds.json"
    if not record.exists():
        folder.mkdir(parents=True, exist_ok=True)
        profile = OSRM_HOME / "share" / "profiles" / "car.lua"
        seconds = {"extract": run("extract", "-p", profile, readable_copy(source, folder / name))}
        for step in "partition", "customize", "contract":
            seconds[step] = run(step, base)
        record.write_text(json.dumps(seconds))
    return base, json.loads(record.read_text())


def run(step: str, *args) -> float:
    """Runs one of OSRM's programs on one thread, and returns its processor seconds."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([OSRM_HOME / "bin" / f"osrm-{step}", "-t", "1", "-l", "ERROR", *args], check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def readable_copy(source: Path, stem: Path) -> Path:
    """Copies a map as PBF or plain XML, since OSRM does not read Overpass JSON."""
    if source.suffix == ".pbf":
        return shutil.copyfile(source, stem.with_suffix(".osm.pbf"))
    data = source.read_bytes()
    if source.suffix == ".gz":
        data = gzip.decompress(data)
    if ".json" in source.suffixes:
        data = overpass_to_xml(json.loads(data))
    target = stem.with_suffix(".osm")
    target.write_bytes(data)
    return target


def overpass_to_xml(answer: dict) -> bytes:
    root = ElementTree.Element("osm", version="0.6")
    elements = {(e["type"], e["id"]): e for e in answer["elements"] if e["type"] in ("node", "way")}
    for (kind, number), e in sorted(elements.items()):
        position = {key: str(e[key]) for key in ("lat", "lon") if key in e}
        element = ElementTree.SubElement(root, kind, id=str(number), **position)
        for node in e.get("nodes", []):
            ElementTree.SubElement(element, "nd", ref=str(node))
        for key, value in e.get("tags", {}).items():
            ElementTree.SubElement(element, "tag", k=key, v=value)
    return ElementTree.tostring(root, encoding="utf-8")
