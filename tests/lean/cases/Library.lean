import Lean.Elab.Tactic.BuiltinTactic
import Lean.Elab.BuiltinNotation
import Lean.Elab.Command
open Lean Elab

/-! Syntax in the manner of Mathlib's and Aesop's, for a solution to use. -/

macro mods:declModifiers "lemma" name:declId sig:declSig val:declVal : command =>
  `($mods:declModifiers theorem $name $sig $val)
macro "enum " name:ident : command => `(inductive $name:ident | one)

notation "ℕ" => Nat
macro "finish" : tactic => `(tactic| run_tac Tactic.evalTactic (← `(tactic| omega)))
elab "close_with " proof:term : tactic => do Tactic.evalTactic (← `(tactic| exact $proof))
macro "search" " (" &"config" " := " term ")" : tactic => `(tactic| trivial)
syntax searchClause := " (" &"simp_config" " := " term ")"
macro "seek" searchClause : tactic => `(tactic| trivial)

macro "perform " action:term : tactic => `(tactic| run_tac $action:term)
macro "relay " action:term : tactic => `(tactic| (skip; perform $action))
elab "compute% " number:term : term => do
  return mkNatLit (← unsafe Term.evalTerm Nat (mkConst ``Nat) number)

def Goal : Prop := True
