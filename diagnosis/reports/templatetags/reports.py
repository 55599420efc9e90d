from django import template

from diagnosis.reports import wording

register = template.Library()
register.filter(wording.percent)
register.filter(wording.decimal)
register.filter(wording.short_name)
