import Lean.DeclarationRange
import Lean.ProjFns
import Lean.ResolveName
import Lean.Util.CollectAxioms

/-! What lies under a declaration: the user's own definitions, open lemmas and axioms. -/

open Lean

namespace Workbench

/-- How many constants are looked at for the nearest, and how many of those are listed. A project may be Mathlib. -/
def nearby := 2000
def maxListed := 100

/-- Declared by the user, as against a library: in the file, in a challenge or in one of the modules `own`. -/
def isOwn (env : Environment) (name : Name) (own : NameSet := {}) : Bool :=
  (env.getModuleIdxFor? name).all fun index =>
    env.header.modules[index.toNat]?.any fun each => each.module == `Challenge || own.contains each.module

/-- The constants under `roots`, nearest first, without looking past those that fail `within`. -/
def reach (env : Environment) (within : ConstantInfo → Bool) (roots : Array Name) (limit : Option Nat := none) :
    Array Name := Id.run do
  let meet (met : NameSet × Array Name) (name : Name) :=
    if met.1.contains name then met else (met.1.insert name, met.2.push name)
  let mut met := roots.foldl meet ({}, #[])
  let mut next := 0
  while next < met.2.size && limit.all (next < ·) do
    if let some info := (env.find? met.2[next]!).filter within then
      met := info.getUsedConstantsAsSet.foldl meet met
    next := next + 1
  return met.2

/-- The author named it, as against Lean, which makes up projections, equations and parts of proofs. -/
def isWritten (env : Environment) (info : ConstantInfo) : Bool :=
  if env.isProjectionFn info.name || isReservedName env info.name then false
  else (declRangeExt.find? (level := .server) env info.name).isSome
      && !(info matches .axiomInfo _ && (privateToUserName info.name).isInternalDetail)
    || info.name matches .str _ "_default"
    || !(privateToUserName info.name).isInternalDetail && info.getUsedConstantsAsSet.contains ``sorryAx

/-- Cheap for an imported constant, since its module has recorded them. -/
def axiomsOf (env : Environment) (name : Name) : Array Name :=
  let _ : MonadEnv (StateM Environment) := ⟨get, modify⟩
  (collectAxioms name : StateM Environment _).run' env

/-- It is the file's, or in another module of the user's with a `sorry` under it. Only there need one be sought. -/
def mayBeOpen (env : Environment) (own : NameSet) (name : Name) : Bool :=
  !env.isImportedConst name || isOwn env name own && (axiomsOf env name).contains ``sorryAx

def listed (names : Array Name) : Array String := (names.toList.eraseDups.map toString).toArray

/--
The axioms under `roots` that are not standard, and the user's other declarations there that have a `sorry`.
A `module` shows a proof of another as an axiom, which then stands for any `sorry` under it.
-/
def flawsUnder (env : Environment) (own : NameSet) (roots : Array Name) : Array String × Array String := Id.run do
  let rec written : Name → Name
    | name@(.str parent _) => if (env.find? name).any (isWritten env) then name else written parent
    | name => name
  let mut (axioms, holed) := ((#[] : Array Name), (#[] : Array Name))
  for name in reach env (mayBeOpen env own ·.name) roots do
    let some info := env.find? name | continue
    if name == ``sorryAx then continue
    if !mayBeOpen env own name then axioms := axioms ++ axiomsOf env name
    else if info matches .axiomInfo _ then
      axioms := axioms ++ (axiomsOf env name).erase ``sorryAx
      if env.isImportedConst name then holed := holed.push name
    else if info.getUsedConstantsAsSet.contains ``sorryAx && !roots.contains name then holed := holed.push name
  let named := holed.map fun name => if (written name).isStr then written name else name
  return (listed (axioms.filter (![``propext, ``Classical.choice, ``Quot.sound].contains ·)), (listed named).qsort)

/-- The user's own declarations under these statements. -/
def mentioned (env : Environment) (own : NameSet) (declared : Array ConstantInfo) : Array String :=
  let roots := declared.flatMap (·.type.getUsedConstants)
  let under (within : Name → Bool) (limit : Option Nat) :=
    (reach env (fun info => within info.name && !info matches .thmInfo _) roots limit).filter within
  listed ((under (isOwn env · own) nearby).take maxListed ++ under (mayBeOpen env own) none)

end Workbench
