"""The tree-sitter grammars that ast-grep ships, and the files that each one reads."""

_EXTENSIONS = {
    "bash": "sh bash zsh",
    "c": "c h",
    "cpp": "cc cpp cxx hh hpp hxx",
    "csharp": "cs",
    "css": "css",
    "elixir": "ex exs",
    "go": "go",
    "haskell": "hs",
    "hcl": "hcl tf tfvars",
    "html": "html htm",
    "java": "java",
    "javascript": "js jsx mjs cjs",
    "json": "json jsonc",
    "kotlin": "kt kts",
    "lua": "lua",
    "nix": "nix",
    "php": "php",
    "python": "py pyi",
    "ruby": "rb",
    "rust": "rs",
    "scala": "scala",
    "solidity": "sol",
    "swift": "swift",
    "tsx": "tsx",
    "typescript": "ts mts cts",
    "yaml": "yaml yml",
}

GRAMMARS = tuple(_EXTENSIONS)
BY_EXTENSION = {
    extension: grammar for grammar, names in _EXTENSIONS.items() for extension in names.split()
}
JAVASCRIPT = ("javascript", "typescript", "tsx")

_DIALECTS = {"typescript": ("tsx",), "cpp": ("c",)}
_FAMILIES = {
    **dict.fromkeys(("svelte", "astro", "vue"), "typescript"),
    **dict.fromkeys(("kotlin", "scala"), "java"),
    "fsharp": "csharp",
}


def grammar_of(path: str) -> str | None:
    return BY_EXTENSION.get(path.rpartition(".")[2])


def family_of(language: str) -> str:
    """One name for the languages that import each other."""
    return _FAMILIES.get(language, language)


def reads(language: str, grammar: str | None) -> bool:
    """Whether a rule written for `language` applies to a file of `grammar`."""
    return grammar == language or grammar in _DIALECTS.get(language, ())
