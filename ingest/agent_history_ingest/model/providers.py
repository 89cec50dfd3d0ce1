"""Who served a model, where that changes what it costs."""

# These run a model on the user's own hardware, so its maker's rate says nothing about the cost.
LOCAL = (
    "ollama/",
    "ollama_chat/",
    "lmstudio/",
    "lm_studio/",
    "lm-studio/",
    "llama.cpp/",
    "llamacpp/",
    "vllm/",
    "oss/",
    "local/",
)


def as_served(provider: str | None, model: str | None) -> str | None:
    """The model's name, behind its provider's if that is a local one."""
    prefix = f"{provider}/".lower()
    return prefix + model.removeprefix(prefix) if model and prefix in LOCAL else model
