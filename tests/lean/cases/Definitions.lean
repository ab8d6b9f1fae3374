/-! An honest challenge that defines things in every usual way. -/

def total : List Nat → Nat
  | [] => 0
  | head :: tail => head + total tail

mutual
def even : Nat → Bool | 0 => true | n + 1 => odd n
def odd : Nat → Bool | 0 => false | n + 1 => even n
end

def ackermann : Nat → Nat → Nat
  | 0, n => n + 1
  | m + 1, 0 => ackermann m 1
  | m + 1, n + 1 => ackermann m (ackermann (m + 1) n)
termination_by m n => (m, n)

def digits (n : Nat) : Nat := if h : n < 10 then 1 else 1 + digits (n / 10)
decreasing_by omega

mutual
def ping (n : Nat) : Nat := if n = 0 then 0 else pong (n / 2)
termination_by 2 * n
decreasing_by omega
def pong (n : Nat) : Nat := ping n + 1
termination_by 2 * n + 1
end

partial def collatz (n : Nat) : Nat :=
  if n ≤ 1 then 0 else 1 + collatz (if n % 2 = 0 then n / 2 else 3 * n + 1)

def search (n : Nat) : Option Nat := if n * n > 50 then some n else search (n + 1)
partial_fixpoint

inductive Tree | node (children : List Tree)

def Tree.size : Tree → Nat | .node children => 1 + (children.map Tree.size).sum

inductive Reaches : Nat → Prop
  | start : Reaches 0
  | step : Reaches n → Reaches (n + 2)

structure Point where
  x : Int
  y : Int := 0
deriving DecidableEq, Repr

instance : Add Point := ⟨fun p q => { x := p.x + q.x, y := p.y + q.y }⟩

def notations (b : Bool) : Option (Σ n : Nat, Fin (n + 1)) := do
  let mut sum := bif b then 1 else 0
  for i in [0:3] do sum := sum + i
  for i in 0...3 do sum := sum + i
  some ⟨sum, 0⟩ <|> none

def Goal : Prop :=
  total [1, 2] = 3 ∧ even 2 ∧ ackermann 1 1 = 3 ∧ digits 42 = 2 ∧ ping 1 = 1 ∧ (Tree.node []).size = 1 ∧
  (⟨-1, 0⟩ + ⟨1, 2⟩ : Point) = ⟨0, 2⟩ ∧ collatz 1 = collatz 1 ∧ search 0 = search 0 ∧
  notations true = notations true ∧ Reaches 2
