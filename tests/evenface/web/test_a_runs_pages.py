"""Results, Clips and Sign, against counts that are made here from the table itself."""

import re
import shutil

import pytest

import evenface
from tests.support.app import VENDOR_SETTINGS, vendor_table, vendor_workspace, visiting
from tests.support.workspaces import stored_workspace, workspace_with_faces

pytestmark = pytest.mark.slow

TABLE = vendor_table()
REAL = TABLE[TABLE["Known to be"] == "real"]
PAGES = (
    *("/setup", "/run", "/results", "/results/threshold", "/results/compare"),
    *("/results/documents", "/clips?view=table", "/people", "/people/labels", "/sign"),
)


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    folder = vendor_workspace(tmp_path_factory.mktemp("audited"))
    evenface.run(folder)
    return folder


@pytest.fixture
def visitor(audited, tmp_path):
    with visiting(shutil.copytree(audited, tmp_path / "copy")) as visitor:
        yield visitor


def names(page):
    return page.values("//table[@id='rows']/tbody/tr/th")


def test_a_finding_leads_to_the_very_clips_that_it_counts(visitor):
    link = visitor.get("/results").values("//*[@id='finding-1']//a[.='See these videos']/@href")[0]
    for side, region in enumerate(("South", "North")):
        own = REAL[REAL["Region"] == region]
        pages = [visitor.get(f"{link}&side={side}&page={number}") for number in (1, 2)]
        assert sorted(name for page in pages for name in names(page)) == own["Asset"].tolist()
        flagged = visitor.get(f"{link}&side={side}&outcome=wrongly flagged&order=name")
        assert names(flagged) == own["Asset"][own["Risk"] >= 50].tolist()
    assert flagged.values("//*[@id='finding']//a/@href")[0].endswith("#finding-1")


def test_clips_are_filtered_and_sorted_with_scores_on_their_own_scale(visitor):
    page = visitor.get("/clips?group0=South&search=C1&order=high")
    own = TABLE[(TABLE["Region"] == "South") & TABLE["Customer no"].str.contains("c1")]
    shown = list(map(float, page.values("//table[@id='rows']/tbody/tr/td[2]")))
    assert shown == sorted(own["Risk"], reverse=True)
    assert "No video fits" in visitor.get("/clips?search=[").text


@pytest.mark.parametrize("threshold", [50, 62.2, float(REAL["Risk"].max()), 100])
def test_a_moved_threshold_gives_each_groups_errors_and_stores_nothing(visitor, threshold):
    record = visitor.site.folder / "runs/001/record.json"
    before = record.read_bytes()
    page = visitor.get(f"/results/threshold?threshold={threshold}")
    for region, rows in TABLE.groupby("Region"):
        is_fake, is_flagged = rows["Known to be"] == "fake", rows["Risk"] >= threshold
        counts = page.values(f"//tr[th='Region: {region}']//small")
        assert [int(each.split()[0]) for each in counts] == [
            (is_flagged & ~is_fake).sum(),
            (~is_flagged & is_fake).sum(),
        ]
    assert ("Nothing here is a finding" in page.text, record.read_bytes()) == (True, before)


def test_only_a_runs_own_files_are_sent_and_none_as_a_page(visitor, tmp_path):
    links = visitor.get("/results/documents").values("//a[@download]/@href")
    assert len(links) == 20
    for link in links:
        with visitor.client.get(link) as response:
            assert response.headers["Content-Disposition"].startswith("attachment")
    (tmp_path / "secret.csv").write_text("secret")
    (visitor.site.folder / "runs/001/rates.csv").unlink()
    (visitor.site.folder / "runs/001/rates.csv").symlink_to(tmp_path / "secret.csv")
    assert "through a link" in visitor.get("/results/documents/rates.csv").text
    for name in ("../../audit.toml", "rows/videos.parquet", ".evenface/files.json"):
        assert visitor.get(f"/results/documents/{name}").status == 404
    assert "There is no run" in visitor.get("/results?run=..").text


def test_a_file_that_a_table_lists_is_served_only_if_it_is_a_clip(tmp_path):
    vendor_workspace(tmp_path, people=4)
    table = vendor_table(people=4)
    table.loc[0, "Asset"] = "audit.toml"
    table.to_csv(tmp_path / "vendor.csv", index=False)
    evenface.run(tmp_path)
    with visiting(tmp_path) as visitor:
        assert {visitor.get(f"/clips/{row}/play").status for row in range(41)} == {404}


def answer(visitor, text, was="", run="001", **more):
    form = {"key": ["dataset", "consent"], "value": text, "was": was}
    return visitor.post(f"/sign/answer?run={run}", **form, **more)


def test_an_answer_from_another_tab_is_not_replaced_unless_the_user_says_so(visitor):
    statements = visitor.site.folder / "statements.toml"
    comments = re.findall("#.*", statements.read_text())
    assert answer(visitor, 'They "agreed".\r\nIn writing. ').status == 303
    refused = answer(visitor, "Nobody asked.")
    assert (refused.status, "They " in refused.text) == (412, True)
    assert answer(visitor, "Nobody asked.", overwrite="yes").status == 303
    assert "Nobody asked." in visitor.get("/sign").text
    assert re.findall("#.*", statements.read_text()) == comments
    assert "older than the statements" in visitor.get("/results/documents").text


def test_a_sign_off_is_of_what_was_shown_and_outlasts_a_later_run(visitor):
    folder, stale = visitor.site.folder, visitor.get("/sign")
    record = (folder / "runs/001/record.json").read_bytes()
    answer(visitor, "They agreed.")
    assert "have changed since" in visitor.press(stale, "Sign off", name="Ann", blanks="on").text
    page = visitor.get("/sign")
    assert "tick the box" in visitor.press(page, "Sign off", name="Ann").text
    assert visitor.press(page, "Sign off", name="Ann", blanks="on").status == 303
    assert "withdraw the sign-off" in answer(visitor, "No.", was="They agreed.").text
    assert visitor.wait("report").status == "done"
    assert "Signed off by Ann" in (folder / "runs/001/report.html").read_text()
    assert (folder / "runs/001/record.json").read_bytes() == record

    (folder / "audit.toml").write_text(VENDOR_SETTINGS.replace("threshold = 50", "threshold = 75"))
    evenface.run(folder)
    assert answer(visitor, "Asked anew.", was="They agreed.", run="002").status == 303
    first, second = (visitor.get(f"/sign?run={run}").text for run in ("001", "002"))
    assert ("Signed off by Ann" in first, "They agreed." in first) == (True, True)
    assert ("Signed off" in second, "Asked anew." in second) == (False, True)
    compared = visitor.get("/results/compare")
    assert "worse" in compared.values("//tr[th='detector' or contains(., 'everyone')]/td")
    assert not (folder / "runs/002/follow-ups.json").exists()


def test_users_text_stays_text_on_every_page(tmp_path):
    hostile = "<img src=x id=planted>{{ 7 * 7 }}\"'"
    table = vendor_table(people=20).replace({"South": f"S{hostile}", "c1": f"c{hostile}"})
    table = table.assign(Asset=hostile + table["Asset"], detector=hostile, **{hostile: "x"})
    folder = vendor_workspace(tmp_path / hostile)
    table.to_csv(folder / "vendor.csv", index=False)
    evenface.run(folder)
    with visiting(folder) as visitor:
        visitor.post("/setup/set", key="title", kind="text", value=hostile)
        answer(visitor, f"</textarea>{hostile}")
        for address in (*PAGES, "/clips?finding=1", "/pick/people"):
            page = visitor.get(address)
            assert (page.status, page.values("//*[@id='planted']")) == (200, [])
            assert hostile in page.text


@pytest.mark.parametrize("copy", [stored_workspace, workspace_with_faces])
def test_each_page_opens_on_the_workspace_of_an_earlier_release(tmp_path, copy):
    with visiting(copy(tmp_path / "old")) as visitor:
        assert {address: visitor.get(address).status for address in PAGES} == dict.fromkeys(
            PAGES, 200
        )


def test_a_run_by_itself_opens_too(audited, tmp_path):
    with visiting(shutil.copytree(audited / "runs/001", tmp_path / "sent")) as visitor:
        assert "Bias found" in visitor.get("/").text
        assert {visitor.get(address).status for address in PAGES} == {200}
