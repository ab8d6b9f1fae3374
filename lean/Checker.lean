import Checker.Goal
import Checker.Filled

/-!
Judges two compiled files in the working folder.

Compiling a Lean file runs its code, so neither file is trusted or imported. Their declarations are read
as data and sent through the kernel again, on top of the libraries on the search path. In a project, the
changed modules under them come from the checker's own earlier runs: see Checker/Upstream.lean.

Lean's interpreter is linked in, since the printer needs it to lay out notation of `Init`, such as `if h : c`.
It cannot reach a submitted file's code: compiled code, attributes and initializers are all entries of
environment extensions, and of each file only the constants are used. No library's extensions are loaded either.
-/

open Lean

/-- Takes `statement`, `proof`, `disproof` or `filled`, then the allowed libraries. Prints the verdict as JSON. -/
def main (arguments : List String) : IO Unit := do
  let task :: libraries := arguments | Checker.refuse "Name a task: statement, proof, disproof or filled."
  searchPathRef.set (← addSearchPathFromEnv [])
  let judge := if task == "filled" then Checker.judgeFilled else Checker.judgeGoal task
  match ← (judge (libraries.map .mkSimple)).run with
  | .ok verdict | .error verdict => IO.println verdict.compress
