from playwright.sync_api import expect


def test_the_docs_page_runs_an_example_without_the_internet(page):
    page.goto("/docs")
    page.locator(".opblock-post", has_text="/v1/move").first.click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text("winning_cells")
