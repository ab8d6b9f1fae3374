import Lean.Replay
import Lean.PrettyPrinter
import Lean.Data.Json

/-! Reads compiled files as data, and sends their declarations through the kernel again. -/

open Lean

namespace Checker

def standardAxioms : List Name := [``propext, ``Classical.choice, ``Quot.sound]

def refuse (reason : String) : IO α := throw (IO.userError reason)

/-- A compiled file, whose imports must all lie under one of the `libraries` or be `extra`. -/
def load (name : String) (libraries : List Name) (extra : List Name := []) : IO ModuleData := do
  let (data, _) ← readModuleData s!"{name}.olean"
  if data.isModule then
    refuse s!"{name}.lean starts with `module`, which hides its proofs. Remove that line."
  for { module, .. } in data.imports do
    unless libraries.contains module.getRoot || extra.contains module do
      refuse s!"{name}.lean imports {module}, which is not in an allowed library."
  return data

/-- The `roots` and every constant that they rest on, without looking past those that fail `within`. -/
def support (env : Environment) (roots : Array Name) (within : Name → Bool := fun _ => true)
    (twins : Std.HashMap Name (Array ConstantInfo) := {}) : IO (Array ConstantInfo) := do
  let mut seen : Std.HashSet Name := .ofArray roots
  let mut waiting := roots
  let mut found := #[]
  while !waiting.isEmpty do
    let name := waiting.back!
    waiting := waiting.pop
    -- Replayed constants are visible only to the kernel's own environment.
    let some info := env.toKernelEnv.find? name | refuse s!"`{name}` is not a checked declaration."
    for info in twins.getD name #[info] do
      found := found.push info
      for used in info.getUsedConstantsAsSet do
        if within used && !seen.contains used then
          seen := seen.insert used
          waiting := waiting.push used
  return found

/-- The kernel hands the argument of these to the interpreter, so it must never meet them. -/
def evaluators : List Name := [`Lean.reduceBool, `Lean.reduceNat]

def isProposition (env : Environment) (scope : LocalContext) (type : Expr) : Bool :=
  match Kernel.check env scope type >>= Kernel.whnf env scope with
  | .ok (.sort level) => level.isAlwaysZero
  | _ => false

/-- Whether field `index` of `type` is data inside a proof, such as the witness of `∃`, or comes after such data. -/
def takesDataFromProof (env : Environment) (type : Name) (index : Nat) : Bool := Id.run do
  let some (.inductInfo info) := env.toKernelEnv.find? type | return true
  let some constructor := info.ctors.head?.bind env.toKernelEnv.find? | return true
  unless info.type.getForallBody.isProp do return false
  let mut (scope, rest) := (({} : LocalContext), constructor.type)
  for position in [:info.numParams + index + 1] do
    let .forallE _ field body _ := rest | return true
    if position ≥ info.numParams && !isProposition env scope field then return true
    let id : FVarId := ⟨.num `field position⟩
    (scope, rest) := (scope.mkLocalDecl id `x field, body.instantiate1 (.fvar id))
  return false

/-- Up to Lean 4.33.0 the kernel can be made to overlook such a projection, with no new inductive type. -/
def refuseProjectionsFromProofs (data : ModuleData) (env : Environment) : IO Unit := do
  for info in data.constants.filter (env.toKernelEnv.find? ·.name |>.isSome) do
    for term in info.type :: (info.value? (allowOpaque := true)).toList do
      if (term.find? fun | .proj type index _ => takesDataFromProof env type index | _ => false).isSome then
        refuse s!"`{info.name}` takes data out of a proof."

/-- `env` with the file's declarations, each checked by the kernel. -/
def replay (data : ModuleData) (env : Environment) : IO Environment := do
  let used := data.constants.foldl (· ++ ·.getUsedConstantsAsSet) NameSet.empty
  for info in ← support env (used.toArray.filter (env.toKernelEnv.find? · |>.isSome)) do
    if evaluators.contains info.name then
      refuse s!"A declaration depends on `{info.name}`, which would have the kernel run compiled code."
  let env ← try env.replay (data.constants.foldl (fun all info => all.insert info.name info) {})
    catch error => refuse s!"The kernel refused a declaration, {error}"
  refuseProjectionsFromProofs data env
  return env

/-- A term without its annotations, which the kernel ignores and which can tell the printer to hide a part. -/
partial def bare (term : Expr) : Expr :=
  term.replace fun | .mdata _ inner => some (bare inner) | _ => none

def render (env : Environment) (term : Expr) (options : Options := {}) (scope : LocalContext := {}) : IO String := do
  let options := options.setBool `pp.fullNames true |>.setBool `pp.funBinderTypes true
    |>.setBool `pp.deepTerms true |>.set `pp.maxSteps (1000000 : Nat)
  return (← PrettyPrinter.ppExprLegacy env {} scope options (bare term)).pretty

/-- A refusal within `check` is the verdict, and names the file at `fault`. -/
def blaming (fault : String) (check : IO α) : ExceptT Json IO α := ExceptT.mk do
  try return .ok (← check)
  catch error => return .error (json% {accepted: false, fault: $fault, reason: $(toString error)})

end Checker
