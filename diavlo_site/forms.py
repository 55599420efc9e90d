from django.forms import BoundField
from django.forms.renderers import TemplatesSetting

_WIDGET_CLASSES = {
    "checkbox": "form-check-input",
    "checkboxselectmultiple": "choice-list",
    "radioselect": "choice-list",
    "select": "form-select",
    "selectmultiple": "form-select",
}


class BootstrapField(BoundField):
    def build_widget_attrs(self, attrs, widget=None):  # type: ignore[no-untyped-def]
        attrs = super().build_widget_attrs(attrs, widget)
        classes = [
            _WIDGET_CLASSES.get(self.widget_type, "form-control"),
            "is-invalid" if self.errors else "",
            self.field.widget.attrs.get("class", ""),
        ]
        return {**attrs, "class": " ".join(filter(None, classes))}


class BootstrapRenderer(TemplatesSetting):
    """Makes `{{ form }}` and `{{ field.as_field_group }}` render Bootstrap's markup."""

    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"
    bound_field_class = BootstrapField
