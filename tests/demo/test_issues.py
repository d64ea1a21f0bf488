from watchbill.demo.issues import furnish_issues
from watchbill.demo.repositories import check_out


def test_the_made_up_issues_can_be_triaged_with_no_github(watchbill, sandbox, model):
    checkout = check_out(sandbox, "storefront", "main")
    furnish_issues(sandbox, model, checkout)
    rows = watchbill.json("triage", "propose", cwd=checkout)
    assert {row["route"] for row in rows} == {"normal", "facts_only", "held"}
    assert watchbill.json("triage", "apply", cwd=checkout)["filed"] == [41, 42, 43, 45]
