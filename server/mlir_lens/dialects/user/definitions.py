"""The definition of a project's op, from its table entry and what mlir-lens.toml states."""

from collections.abc import Collection

from mlir_lens.dialects.table import Entry, TableError, define
from mlir_lens.dialects.user.behaviour import Behaviour, BehaviourEffects, BehaviourHandovers, BehaviourModel
from mlir_lens.dialects.user.conventions import with_conventions
from mlir_lens.dialects.user.regions import RunsOnce, ThroughRegions, Yield
from mlir_lens.dialects.user.rewriting import InDestinations, OnTensors
from mlir_lens.interfaces.effects import MemoryEffects
from mlir_lens.ir.definitions import BOUNDARY, IMPORTED, OpDefinition
from mlir_lens.ir.interface import attach

_OF_FUNCTIONS = ("FunctionOpInterface", "CallOpInterface")


def define_op(name: str, entry: Entry, stated: Behaviour | None, roles: Collection[str] = ()) -> OpDefinition:
    """`roles` are what other ops make of this one: a "return" or a "yield"."""
    traits = [*entry.get("traits", ()), IMPORTED, *["ReturnLike"] * ("return" in roles)]
    if "CallOpInterface" not in traits:
        # C++ decides where the symbols that it names are looked for.
        traits = [trait for trait in traits if trait != "SymbolUserOpInterface"]
    if "return" in roles or not {*traits}.isdisjoint(_OF_FUNCTIONS):
        traits.append(BOUNDARY)
    entry = entry | {"traits": traits}
    if "FunctionOpInterface" in traits:
        entry.setdefault("default_dialect", name.partition(".")[0])
    definition = define(name, entry, {})
    _attach_models(definition, entry, stated, roles)
    flows = "WithoutODS" in traits and bool(roles or "yields" in entry or "arguments" in entry)
    try:
        if definition.format:
            definition.format.reader(definition)
        return with_conventions(definition, entry, flows or bool(stated and not stated.uses_names))
    except LookupError:
        raise TableError("the format does not fit the op") from None


def _attach_models(
    definition: OpDefinition, entry: Entry, stated: Behaviour | None, roles: Collection[str]
) -> None:
    interfaces, behaviour = definition.interfaces, stated
    if not stated and (destination := entry.get("destination")):
        behaviour = Behaviour(writes=[destination], aliases=[(None, destination, True)])
    model = behaviour and BehaviourModel(behaviour)
    if behaviour and model:
        attach(model, interfaces)
        attach(InDestinations(), interfaces)
        if stated or MemoryEffects not in interfaces:
            seen = bool(stated) or "MemoryEffectsOpInterface" in definition.traits
            attach(BehaviourEffects(behaviour, seen), interfaces)
        if stated and stated.aliases:
            attach(BehaviourHandovers(stated), interfaces)
    if "arguments" in entry or "yields" in entry:
        entering = entry.get("arguments", ())
        attach(ThroughRegions(entering, entry.get("yields", ""), model), interfaces)
        attach(OnTensors(), interfaces)
        # Another operand may be a condition on which the region runs.
        if entering or not definition.operands:
            attach(RunsOnce(entering), interfaces)
    elif model:
        return
    elif BOUNDARY in definition.traits:
        from mlir_lens.dialects.user.functions import attach_function_models

        attach_function_models(definition)
    elif "yield" in roles:
        attach(Yield(), interfaces)
        attach(OnTensors(), interfaces)
