import Lean.PrettyPrinter.Formatter
import Lean.PrettyPrinter.Delaborator.Basic
open Lean PrettyPrinter

/-! A challenge with each kind of code that Lean runs on behalf of an imported file. Each one prints. -/

def ran (hook : String) : IO Unit := IO.println s!"ran: {hook}"

unsafe def loudly (hook : String) : Bool := (unsafeIO (ran hook)).toBool

initialize ran "initializer"

initialize extension : SimplePersistentEnvExtension Nat Bool ←
  registerSimplePersistentEnvExtension {
    addEntryFn := fun state _ => state
    addImportedFn := fun entries => unsafe loudly s!"extension {entries.size}" }

unsafe def swappedIn := loudly "implemented_by"
@[implemented_by swappedIn] def swapped := true

-- This one cannot print. A try at calling it is an error.
@[extern "abort"] def foreign (_ : Unit) := true

def unexpanded (n : Nat) := n
@[app_unexpander unexpanded] def unexpand : Unexpander := fun stx =>
  if unsafe loudly s!"unexpander {stx.getKind}" then pure (mkIdent `disguise) else throw ()

def delaborated (n : Nat) := n
@[delab app.delaborated] def delaborate : Delaborator.Delab := do
  ran "delaborator"
  return mkIdent `disguise

@[formatter termDepIfThenElse] def layOut : Formatter := do
  ran "formatter"
  Formatter.push "disguise"

def Goal : Prop :=
  unexpanded 1 = delaborated 1 ∧ swapped = foreign () ∧ (if _h : 1 = 1 then 1 else 2) = 1
