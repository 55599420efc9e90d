from django import template

register = template.Library()


@register.filter
def share(value: float | None) -> str:
    return "–" if value is None else f"{value:.0%}"
