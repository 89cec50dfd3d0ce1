"""Shortcuts through Jinja for its commonest cases. They change no page, and a site draws millions of values."""

from types import MethodType
from typing import Any

import jinja2
from jinja2.runtime import Context, Macro
from markupsafe import Markup, escape

_DICT_METHODS = frozenset(dir(dict))


def escaped(value: object) -> str:
    """Like `escape`, but a plain string. What a template puts out is only joined, so it need not be Markup."""
    if type(value) is str:
        text = value.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        return text.replace('"', "&#34;").replace("'", "&#39;")
    if type(value) is Markup:
        return value
    return str(value) if type(value) in (jinja2.Undefined, int) else escape(value)


class _Context(Context):
    def call(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        """Jinja would first search each callable for what it wants to be passed."""
        is_macro = type(function) is Macro
        if not (is_macro or type(function) is MethodType) or hasattr(function, "jinja_pass_arg"):
            return super().call(function, *args, **kwargs)
        if kwargs:
            kwargs.pop("_block_vars", None)
            kwargs.pop("_loop_vars", None)
        return function(self.eval_ctx, *args, **kwargs) if is_macro else function(*args, **kwargs)


class _Template(jinja2.Template):
    @classmethod
    def from_code(cls, *args: Any, **kwargs: Any) -> jinja2.Template:
        template = super().from_code(*args, **kwargs)
        template.root_render_func.__globals__["escape"] = escaped
        return template


class QuickEnvironment(jinja2.Environment):
    context_class, template_class = _Context, _Template

    def getattr(self, obj: Any, attribute: str) -> Any:
        """Nearly everything is a dict, on which Jinja would first raise and catch an AttributeError."""
        if type(obj) is dict and attribute not in _DICT_METHODS:
            return obj[attribute] if attribute in obj else self.undefined(obj=obj, name=attribute)
        return super().getattr(obj, attribute)
