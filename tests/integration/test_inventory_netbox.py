"""HostInventory: NetBox's paged lists, and other documents by `fields`. The servers are the test's own."""

import gzip
import json

import pytest
import yaml

from hack.cluster import ROOT, eventually
from hack.cluster.api import ApiError

from helpers import add_nodes, apply_ready, labels, status, wait_condition
from inventory_helpers import (
    TOKEN_REF,
    Reply,
    WebServer,
    from_config_map,
    from_url,
    hosts_manifest,
    rack_csv,
    racks,
    token_manifest,
    wait_frozen,
    wait_racks,
)

FIELDS = {
    "labels": {
        "rack": "rack.name",
        "topology.kubernetes.io/zone": "site.slug",
        "example.com/tag-*": "tags.slug",
    },
    "slugify": True,
}


@pytest.fixture
def server():
    with WebServer() as started:
        yield started


def device(number, name, rack=None, tags=()):
    return {
        "id": number,
        "name": name,
        "status": {"value": "active", "label": "Active"},
        "site": {"id": 1, "name": "Amsterdam 1", "slug": "ams1"},
        "rack": rack and {"id": 1, "name": rack},
        "tags": [{"id": 1, "name": tag.upper(), "slug": tag} for tag in tags],
        "custom_fields": {},
    }


def page(count, next_url, *devices, **reply):
    return Reply(
        json.dumps({"count": count, "next": next_url, "previous": None, "results": devices}), **reply
    )


def serve_two_pages(server, second_rack, **first_reply):
    server.replies["/hosts?offset=1"] = page(2, None, device(2, "b", second_rack))
    server.replies["/hosts"] = page(2, f"{server.url}?offset=1", device(1, "a", "r1"), **first_reply)


def netbox(server, http=None, **spec):
    return from_url(server.url, http, format="netbox", fields=FIELDS, **spec)


def test_every_page_is_read_with_the_token_that_netbox_wants(api, operator, server):
    add_nodes(api, "n0", "n60", "n119", "unracked")
    devices = [device(n, f"N{n}", f"Rack {n // 10}", ["gpu", "ssd"][: n % 3]) for n in range(120)]
    devices += [device(120, None), device(121, "unracked")]
    for offset in (0, 50, 100):
        next_url = f"{server.url}?limit=50&offset={offset + 50}" if offset < 100 else None
        plain = page(122, next_url, *devices[offset : offset + 50]).body.encode()
        path = f"/hosts?limit=50&offset={offset}" if offset else "/hosts"
        server.replies[path] = Reply(gzip.compress(plain), headers={"Content-Encoding": "gzip"})
    api.apply(token_manifest("0123abcd"))

    inventory = apply_ready(api, netbox(server, TOKEN_REF))

    assert racks(api) == {"n0": "rack-0", "n60": "rack-6", "n119": "rack-11"}
    tags = {"example.com/tag-gpu": "true", "example.com/tag-ssd": "true"}
    assert labels(api, "n119").items() >= {"topology.kubernetes.io/zone": "ams1", **tags}.items()
    assert labels(api, "unracked").keys() == {"kubernetes.io/hostname", "topology.kubernetes.io/zone"}
    assert (status(api, inventory)["hosts"], status(api, inventory)["skipped"]) == (121, 1)
    sent = {(one["Authorization"], one["Accept"], one["Accept-Encoding"]) for one in server.requests}
    assert sent == {("Token 0123abcd", "application/json", "gzip")}

    api.apply(token_manifest("nbt_key.secret"))
    eventually(lambda: server.requests[-1]["Authorization"] == "Bearer nbt_key.secret")


def test_a_paged_read_counts_whole_or_not_at_all(cluster, api, operator, server):
    add_nodes(api, "a", "b")
    serve_two_pages(server, "r2")
    api.apply(token_manifest("hunter2"))
    inventory = apply_ready(api, netbox(server, TOKEN_REF))
    mark = cluster.audit.mark()
    moved = device(2, "b", "moved")
    whole = page(2, None, moved).body.encode()

    with WebServer() as elsewhere:
        for second, cause in [
            (Reply(status=502), "page 2: cannot fetch"),
            (page(2, f"{server.url}?offset=1", moved), "loop"),
            (page(3, None, moved, device(3, "c")), "count changed from 2 to 3"),
            (page(2, None), "the pages hold 1"),
            (page(2, None, device(1, "a", "r1")), "on two pages"),
            (page(2, elsewhere.url, moved), "not a URL with a query"),
            (
                Reply('{"offset": ["hunter2 is not a number"]}', status=400),
                "400 (offset: ... is not a number)",
            ),
            (Reply(gzip.compress(whole)[:-4]), "gzip data is damaged or cut off"),
            # Alone, this page would be just within the limit.
            (Reply(gzip.compress(whole.ljust(32 << 20))), "32 MiB"),
        ]:
            server.replies["/hosts?offset=1"] = second
            assert "hunter2" not in wait_frozen(api, inventory, cause)["message"]
        assert elsewhere.requests == []
    assert cluster.audit.writes(mark, "nodes") == []

    serve_two_pages(server, "r3")
    wait_racks(api, {"a": "r1", "b": "r3"})


def test_cursor_pages_behind_a_proxy_are_asked_of_the_configured_url(api, operator, server):
    add_nodes(api, "a", "b")
    with WebServer() as inner:
        server.replies["/hosts"] = page(
            None, f"{inner.origin}/api/dcim/devices/?start=2", device(1, "a", "r1")
        )
        server.replies["/hosts?start=2"] = page(None, None, device(2, "b", "r2"))
        apply_ready(api, netbox(server))
        assert inner.requests == []
    assert racks(api) == {"a": "r1", "b": "r2"}


# The fields that each server's serializer gives, and for Nautobot the parameters that are no filter.
RECIPES = {
    "netbox": (device(1, "a", "Rack 1", ["gpu"]), {"example.com/rack": "rack-1"}),
    "netbox-vms": (
        {key: value for key, value in device(1, "a", tags=["gpu"]).items() if key != "rack"}
        | {"cluster": {"id": 1, "name": "Proxmox 1"}},
        {"example.com/cluster": "proxmox-1"},
    ),
    "nautobot": (
        {
            "id": "6b1f",
            "name": "a",
            "rack": {"id": "91c2", "name": "Rack 1"},
            "location": {"id": "07aa", "name": "ams1"},
            "tags": [{"id": "5d3e", "name": "gpu"}],
        },
        {"example.com/rack": "rack-1"},
    ),
}
NAUTOBOT_PARAMETERS = {"role", "depth", "limit", "sort"}


@pytest.mark.parametrize("name", RECIPES)
def test_each_recipe_reads_what_its_server_gives(api, operator, server, name):
    host, expected = RECIPES[name]
    add_nodes(api, "a")
    recipe = yaml.safe_load((ROOT / f"examples/{name}.yaml").read_text())
    query = recipe["spec"]["source"]["http"]["url"].partition("?")[2]
    assert name != "nautobot" or {one.partition("=")[0] for one in query.split("&")} <= NAUTOBOT_PARAMETERS
    recipe["spec"]["source"]["http"] = {"url": f"{server.url}?{query}"}
    server.replies["/hosts"] = page(1, None, host)

    apply_ready(api, recipe)

    common = {
        "kubernetes.io/hostname": "a",
        "topology.kubernetes.io/zone": "ams1",
        "example.com/tag-gpu": "true",
    }
    assert labels(api, "a") == common | expected


def test_an_unchanged_first_page_does_not_hide_a_change_to_the_second(api, operator, server):
    add_nodes(api, "a", "b")
    serve_two_pages(server, "r2", headers={"ETag": '"1"'})
    apply_ready(api, netbox(server))

    serve_two_pages(server, "r3", headers={"ETag": '"1"'})

    wait_racks(api, {"a": "r1", "b": "r3"})


def test_any_paged_document_is_read_by_its_paths(api, operator, server):
    add_nodes(api, "a", "b")
    server.serve("data:\n  servers:\n  - {fqdn: a, place: {rack: 07}}\nlinks: {next: '?page=2'}\n")
    server.replies["/hosts?page=2"] = Reply("data:\n  servers:\n  - {fqdn: b, place: {rack: 08}}\n")
    api.apply(token_manifest("hunter2"))
    fields = {
        "hostname": "fqdn",
        "items": "data.servers",
        "next": "links.next",
        "labels": {"rack": "place.rack"},
    }

    apply_ready(
        api, from_url(server.url, {**TOKEN_REF, "authScheme": "ApiKey"}, format="yaml", fields=fields)
    )

    assert racks(api) == {"a": "07", "b": "08"}
    assert server.requests[0]["Authorization"] == "ApiKey hunter2"


def test_a_spreadsheet_is_mapped_and_freezes_without_a_mapped_column(api, operator):
    add_nodes(api, "a")
    api.apply(hosts_manifest("Host Name;Rack;Cost\nA;Rack 7;900\n"))
    fields = {"hostname": "Host Name", "labels": {"example.com/rack": "Rack"}, "slugify": True}
    inventory = apply_ready(api, from_config_map(fields=fields))
    expected = {"kubernetes.io/hostname": "a", "example.com/rack": "rack-7"}
    assert labels(api, "a") == expected

    api.apply(hosts_manifest("Host Name;Cabinet;Cost\nA;Rack 8;900\n"))

    assert wait_frozen(api, inventory, '"Host Name", "Cabinet", "Cost"')["reason"] == "InvalidDocument"
    assert labels(api, "a") == expected


def test_a_config_map_may_hold_gzip_but_not_the_first_of_several_pages(api, operator):
    add_nodes(api, "a", "b")
    api.apply(hosts_manifest(gzip.compress(rack_csv(a="r1").encode()) + gzip.compress(b"b,r2\n")))
    apply_ready(api, from_config_map())
    assert racks(api) == {"a": "r1", "b": "r2"}

    api.apply(hosts_manifest(page(2, "https://netbox.invalid/?offset=1", device(1, "a", "r9")).body))
    inventory = api.apply(from_config_map(format="netbox", fields=FIELDS))

    wait_condition(api, inventory, state="False", reason="FetchFailed")
    wait_frozen(api, inventory, "only the first page")
    assert racks(api) == {"a": "r1", "b": "r2"}


def test_the_server_refuses_netbox_without_labels(api):
    with pytest.raises(ApiError, match="is required for netbox"):
        api.apply(from_config_map(format="netbox"))
