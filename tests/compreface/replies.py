def refusal(response):
    """The status and the code."""
    body = response.json()
    assert set(body) == {"message", "code"}
    assert response.headers["content-type"] == "application/json"
    return response.status_code, body["code"]


def subjects(api):
    return api.call("GET", "subjects").json()["subjects"]
