"""Has the real API server refuse a request, by a ValidatingAdmissionPolicy."""

from hack.cluster import ApiError, eventually
from hack.cluster.kinds import Kind

_VERSION = "admissionregistration.k8s.io/v1"


class Refusal:
    """In force once made. `attempt` is a dry run that the policy refuses."""

    def __init__(self, api, operation, kind, attempt, allowed="false", message="it is forbidden"):
        self._api, self._attempt = api, attempt
        group, _, version = kind.api_version.rpartition("/")
        rule = {
            "apiGroups": [group],
            "apiVersions": [version],
            "operations": [operation],
            "resources": [kind.plural],
        }
        policy = {
            "matchConstraints": {"resourceRules": [rule]},
            "validations": [{"expression": allowed, "message": message}],
        }
        head = {"apiVersion": _VERSION, "metadata": {"name": "refusal"}}
        api.create({**head, "kind": "ValidatingAdmissionPolicy", "spec": policy})
        binding = {"policyName": "refusal", "validationActions": ["Deny"]}
        api.create({**head, "kind": "ValidatingAdmissionPolicyBinding", "spec": binding})
        eventually(self._is_in_force)

    def lift(self):
        self._api.delete(Kind(_VERSION, "validatingadmissionpolicybindings"), "refusal")
        eventually(lambda: not self._is_in_force())

    def _is_in_force(self):
        try:
            self._attempt()
        except ApiError:
            return True
        return False
