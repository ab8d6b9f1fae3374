"""Text such as models write, at its most ordinary and at its worst."""

ORDINARY = r"""## Setting
Let $A \in M_n(\mathbb{C})$ and \(w(A) = \sup_{\|x\|=1} |\langle Ax, x\rangle|\).
It costs $5 or $6, 50% more.

1. By **Cauchy–Schwarz**, $|\langle Ax,x\rangle| \le \|Ax\|\,\|x\|$, so w(A) ≤ ‖A‖ for α ∈ ℂ.
2. Write $A = H + iK$ with $H = \tfrac12 (A + A^*)$ and $\mathbf{Ax} \in \mathcal{H}$,
   $\operatorname{Re} z \geq 0$:
$$
\begin{aligned}
\|A\| &\le \|H\| + \|K\| \\
      &= w(H) + w(K) \quad \text{for $n \ge 1$}
\end{aligned}
$$

\[ \boxed{\left( \sum_{k=1}^n \frac{a_k}{\sqrt{k}} \right)^2 \le \int_0^\infty f(t)\,dt} \tag{1} \]

\begin{align}
N &= \begin{pmatrix} 0 & 1 \\ 0 & 0 \end{pmatrix}, \label{n} \\
f(x) &= \begin{cases} 1 & x > 0 \\ \overline{z} & \text{otherwise} \end{cases}
\end{align}

| case | $|x|$ |
|---|--:|
| a_1 | $x^2$ |

```python
print("$not math$", {1: 2})
```
$\bigl\lfloor \arg z \bigr\rfloor \Big\{ \text{if \(k\) is} \Big\}$ 数值半径 and Gödel. $\blacksquare$
"""

HOSTILE = [
    "<script>window.hacked = 1</script><img src=x onerror='window.hacked = 1'>",
    "</script></title></pre><!-- <style>body{display:none}</style>",
    "![a](http://example.invalid/a.png) [b](javascript:alert(1)) <http://example.invalid>",
    r"$\text{</math><script>window.hacked = 1</script>}$",
    r"$\text{&#x3C;img src=x&#x3E;}$ $\unicode{3C}script\unicode{3E}$",
    r"$\href{javascript:alert(1)}{x}$ $\style{background:url(http://example.invalid)}{x}$",
    r'$\color{red" onclick="alert(1)}{x}$ $\class{card good}{x}$ $\hspace{-99em}$',
    '```x" onclick="$a$\ncode\n```',
    "\x020\x03 &#2;0&#3; \u202e",
    r"\input{secret} $\input{secret}$ $^^5cinput{secret}$ $\csname input\endcsname{secret}$",
    r"$\text{\input{secret}}$ $\begin{input}{secret}\end{input}$ `\input{secret}`",
    r"\immediate\write18{touch pwned} $\immediate\openout1=pwned$ $\directlua{io.open('pwned','w')}$",
    "```\n\\end{verbatim}\\input{secret}\n```",
    r"$x\) \end{document}$ $}$ $\left( x$ $a & b$ $x^1^2$ $\frac{1}$ $50%$ $\def\a{\a\a}\a$ $x\\y$",
    "- a\n  - b\n    - c\n      - d\n        - e\n          - [f]\n\n# $$x$$ head",
]
