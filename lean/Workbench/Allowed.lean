import Lean.Data.NameMap

/-!
What a solution may add when Lean's kernel has known bugs. docs/lean-gate.md says how each bug can be reached.

Only Lean 4.33.0 and earlier are held to these lists, so they need not follow later syntax.
Lean's own macros, such as notation and `rwa`, are not listed: they only rearrange what is.
-/

open Lean

namespace Workbench.Allowed

private def names (space : Name) (words : String) : List Name :=
  ((words.replace "\n" " ").splitOn " ").filter (!·.isEmpty) |>.map fun word =>
    (word.splitOn ".").foldl .str space

def commands : NameSet := .ofList <| names `Lean.Parser.Command "
  declaration mutual section namespace end open export in variable universe include omit set_option
  unlock_limits attribute grindPattern moduleDoc check print printAxioms printEqns printSig synth exit"
  ++ names `Lean "reduceCmd guardMsgsCmd Parser.commandSeal__ Parser.commandUnseal__"

/-- An axiom reaches no bug, and the checker rejects it. -/
def declarations : NameSet := .ofList <| names `Lean.Parser.Command
  "theorem definition abbrev instance example opaque axiom"

def terms : NameSet := .ofList <| names `Lean.Parser.Term "
  anonymousCtor app arrow binop binop_lazy binrel binrel_no_prop byTactic cdot clear defaultOrOfNonempty
  depArrow do dotIdent explicit explicitUniv forall fun have haveI hole inaccessible inferInstanceAs leftact
  let letI let_delayed let_fun letrec match namedPattern nestedAction noImplicitLambda nofun noindex nomatch
  open paren pipeProj proj prop rightact set_option show showTermElabImpl sorry sort structInst
  structInstDefault subst syntheticHole tuple type typeAscription typeOf unop valueOf"
  ++ names `Lean "calc modCast Parser.Syntax.exact?"
  ++ names .anonymous "coeFunNotation coeNotation coeSortNotation rawNatLit"

def tactics : NameSet := .ofList <| names `Lean.Parser.Tactic "
  Conv.conv Conv.convTactic acNf0 acRfl allGoals anyGoals apply apply? applyAssumption applyRfl applyRules
  as_aux_lemma assumption bvDecide bvNormalize case case' cases cbv change classical clear clearValue congr
  constructor contradiction cutsat decide decide_cbv delta done dsimp dsimpTrace eqRefl exact exact?
  exposeNames extractLets fail failIfSuccess falseOrByContra first focus funCases funInduction generalize
  grind grindTrace grind_linarith grind_order grobner guardExpr guardHyp guardTarget induction injection
  injections intro introMatch intros left letToHave lia liftLets massumption match mcases mclear mconstructor
  mdup mexact mexfalso mexists mframe mhave mintro mleft mpure mpureIntro mrefine mrenameI mreplace mrevert
  mright mspecNoBind mspecialize mspecializePure mstart mstop mvcgen mvcgenHint nestedTactic normCast0 obtain
  omega open paren pushCast rcases refine refine' rename renameI repeat' repeat1' replace revert rewriteSeq
  rewrites? right rintro rotateLeft rotateRight set_option show showTerm simp simpAll simpAllArith
  simpAllArithBang simpAllTrace simpArith simpArithBang simpTrace simpa simpaUsingBang skip solveByElim
  specialize split subst substEqs substVars sym symm symmSaturate tacticMvcgen_trivial_extensible tacticRepeat_
  traceMessage traceState tryTrace unfold unknown vcgen withImplicit withReducible withReducibleAndInstances
  withUnfoldingAll withUnfoldingNone"
  ++ names `Lean "calcTactic cdot Elab.Tactic.Ext.applyExtTheorem Elab.Tactic.Ext.ext"

def doElements : NameSet := .ofList <| names `Lean.Parser.Term "
  doBreak doContinue doExpr doFor doHave doIf doLet doLetArrow doLetElse doLetRec doMatch doNested doReassign
  doReassignArrow doRepeat doReturn doTry doUnless"

/-- By their first word, Mathlib's included. Each marks a declaration, and registers no code. Any simp set will do too. -/
def attributes : NameSet := .ofList <| names .anonymous "
  aesop always_inline bound bv_normalize cases_eliminator cbv_eval cbv_opaque coe congr continuity defeq
  deprecated elab_as_elim expose ext fun_prop gcongr grind grind! grind? implicit_reducible
  induction_eliminator inherit_doc inline instance instance_reducible irreducible lia match_pattern
  measurability mono no_expose noinline nolint norm_cast push_cast reassoc reducible refl semireducible simp
  simps simps! spec specialize symm to_additive to_dual trans wf_preprocess"

/-- By the first part of their name. -/
def options : NameSet := .ofList <| names .anonymous "
  aesop autoImplicit backward cbv diagnostics exponentiation grind linter maxHeartbeats maxRecDepth
  maxSynthPendingDepth mvcgen pp profiler push_neg relaxedAutoImplicit simprocs smartUnfolding synthInstance
  tactic trace warn warningAsError"

/-- The parts of a tactic's configuration, which Lean may compile and run: literals, and nothing that has a name. -/
def settings : NameSet := .ofList <| names `Lean.Parser.Term "
  app dotIdent hygienicLParen optEllipsis paren structInst structInstField structInstFieldDef structInstFields
  structInstLVal"
  ++ names .anonymous "null group choice hygieneInfo num str scientific term[_] term{} term-_ term_+_ term_*_ term_^_"

def settingWords : NameSet := .ofList <| names .anonymous "true false none some"

end Workbench.Allowed
