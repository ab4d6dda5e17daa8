import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from jsonschema import Draft202012Validator
from jsonschema_specifications import REGISTRY
from referencing.jsonschema import DRAFT202012
from schemathesis import GenerationMode
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from c4serve.api.error_schema import ErrorReply


def test_no_generated_request_gets_a_500_or_an_error_of_another_shape(client):
    schema = schemathesis.openapi.from_url(f"{client.base_url}/openapi.json")
    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) > 15
    statuses = set()
    for operation in operations:
        valid, invalid = (operation.as_strategy(generation_mode=mode) for mode in GenerationMode)

        @settings(max_examples=15, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(valid | invalid)
        def check(case):
            response = case.call(headers={"Authorization": client.headers["authorization"]})
            statuses.add(response.status_code)
            assert response.status_code < 500
            if response.status_code >= 400:
                assert ErrorReply.model_validate(response.json()).error.message
            if response.status_code != 405:  # It tries methods that no route has.
                checks = [response_schema_conformance, status_code_conformance]
                case.validate_response(response, checks=checks)

        check()
    assert statuses >= {200, 404, 422}


def keywords_in(schema):
    yield from schema
    for inner in DRAFT202012.subresources_of(schema):
        yield from keywords_in(inner) if isinstance(inner, dict) else ()


def schemas_in(part):
    for name, inner in part.items() if isinstance(part, dict) else enumerate(part):
        if name == "schema":
            yield inner
        elif isinstance(inner, dict | list):
            yield from schemas_in(inner)


def test_the_document_is_valid_and_uses_only_the_standards_keywords(client):
    document = client.get("/openapi.json").json()
    schemathesis.openapi.from_dict(document).validate()
    vocabularies = (REGISTRY.contents(uri) for uri in REGISTRY if "2020-12/meta/" in uri)
    standard = {keyword for vocabulary in vocabularies for keyword in vocabulary["properties"]}
    for schema in (*schemas_in(document["paths"]), *document["components"]["schemas"].values()):
        Draft202012Validator.check_schema(schema)
        assert set(keywords_in(schema)) <= standard
    query = {each["name"]: each for each in document["paths"]["/v1/move"]["get"]["parameters"]}
    assert query["temperature"]["schema"] == {"type": "number", "minimum": 0}


def test_every_example_is_answered(client):
    for path, methods in client.get("/openapi.json").json()["paths"].items():
        if post := methods.get("post"):
            example = post["requestBody"]["content"]["application/json"]["example"]
            assert client.post(path.format(agent="best"), json=example).is_success, path


def test_a_generated_client_would_have_short_names_and_know_each_error(client):
    document = client.get("/openapi.json").json()
    schemas, move = document["components"]["schemas"], document["paths"]["/v1/move"]
    operations = [each for methods in document["paths"].values() for each in methods.values()]
    names = [operation["operationId"] for operation in operations]
    assert len(set(names)) == len(names)
    assert max(map(len, [*names, *schemas])) <= 20
    assert (move["post"]["operationId"], move["get"]["operationId"]) == ("move", "get_move")
    body = move["post"]["requestBody"]["content"]["application/json"]["schema"]
    assert body == {"$ref": "#/components/schemas/MoveBody"}
    assert list(move["get"]["responses"]) == ["200", "404", "409", "422", "500", "503"]
    assert {"game_over", "key_needed", "method_not_allowed"} < set(schemas["ErrorCode"]["enum"])
