"""What the tests of Services share."""

from hack.cluster import chart
from hack.cluster.kinds import GROUP
from hack.cluster.objects import load_balancer
from hack.cluster.services import service, wait_addresses

VALUES = ("--set=agent.enabled=true", "--set=agent.allowedRanges={198.51.100.0/24,2001:db8::/64}")
REF = "web/public"
RANGE = "198.51.100.32-198.51.100.47"
BALANCER, ADDRESSES, SHARING = (f"{GROUP}/{key}" for key in ("load-balancer", "addresses", "sharing-key"))


def ip(last):
    return f"198.51.100.{last}"


def start_with_ranges(api, start_operator, *flags, **options):
    chart.install_access(api, *VALUES)
    return start_operator(*chart.operator_flags(*VALUES), *flags, **options)


def pool(*addresses, ref=REF, names=None, vips=None, **services):
    """With no nodes, it only gives addresses out."""
    floating = {"services": {"addresses": addresses or [RANGE], **services}}
    floating |= {"vips": vips} if vips else {}
    if not names:
        return load_balancer(ref, providers={"floating": {**floating, "announce": "None"}})
    return load_balancer(ref, names=names, providers={"floating": floating})


def give(api, name, balancer=REF, **fields):
    """Applies web/NAME, and returns its addresses once it has some."""
    api.apply(service(f"web/{name}", balancer, **fields))
    return wait_addresses(api, f"web/{name}")
