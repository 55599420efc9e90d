from django import forms
from django.contrib.auth.forms import UserCreationForm

from annotation.accounts.models import User


class JoinForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["username"]


class InvitationForm(forms.Form):
    role = forms.ChoiceField(choices=User.Role.choices)


class MemberForm(forms.ModelForm):
    class Meta:
        model = User
        fields = ["role", "is_active"]
