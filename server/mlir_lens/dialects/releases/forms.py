"""The definitions that ops had in releases 19 to 21, where those differ from today's.

An op that lives on under another name or syntax is read as today's op, so that it is analysed like it.
The rest come from tables, which `scripts/generate_earlier_tables.py` makes from each release's ODS.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from mlir_lens.dialects.releases.respellings import RESPELLINGS, Respelling
from mlir_lens.dialects.table import Table, define
from mlir_lens.ir.definitions import Catalog, OpDefinition
from mlir_lens.syntax.parser import Syntax

EARLIER_TABLES = Path(__file__).with_name("tables")
_RELEASES = (21, 20, 19)


@cache
def _table(dialect: str) -> Table | None:
    path = EARLIER_TABLES / f"{dialect}.json"
    return Table(path.read_bytes()) if path.exists() else None


def _as_todays_op(catalog: Catalog, respelling: Respelling) -> OpDefinition:
    today = catalog.lookup(respelling.name)
    assert today
    interfaces = today.interfaces | ({Syntax: Syntax(respelling.read)} if respelling.read else {})
    return today._replace(interfaces=interfaces, last_release=respelling.last_release)


def earlier_forms(catalog: Catalog, name: str) -> Sequence[OpDefinition]:
    """Newest first. `name` belongs to a dialect that the catalog knows."""
    forms = [_as_todays_op(catalog, respelling) for respelling in RESPELLINGS.get(name, ())]
    table = _table(name.partition(".")[0])
    for release in _RELEASES:
        if table and (key := f"{name}@{release}") in table.names:
            forms.append(define(name, table.entry(key), {})._replace(last_release=release))
    return forms


def removed_op(catalog: Catalog, name: str) -> OpDefinition | None:
    """The last definition of a name that MLIR 22 no longer has."""
    forms = earlier_forms(catalog, name)
    return forms[0]._replace(earlier_forms=lambda: forms[1:]) if forms else None
