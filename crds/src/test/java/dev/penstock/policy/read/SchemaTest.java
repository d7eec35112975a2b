package dev.penstock.policy.read;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.testkit.Project;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.snakeyaml.engine.v2.api.Dump;
import org.snakeyaml.engine.v2.api.DumpSettings;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;

/** Holds the CRD's schema and the reader together, by trying each rule of one on the other. */
class SchemaTest {
  private static final String STRANGER = "zzzzzzzzzzzzzzzzzzzz";
  private static final List<Place> PLACES = places();

  /** A field of the schema, and how to make a spec that has a given value there. */
  private record Place(String path, Map<String, Object> schema, UnaryOperator<Object> embed) {
    List<Problem> problemsWith(Object value) {
      Map<String, Object> policy =
          Map.of(
              "apiVersion",
              PolicyReader.API_VERSION,
              "kind",
              PolicyReader.KIND,
              "metadata",
              Map.of("name", "p"),
              "spec",
              embed.apply(value));
      String yaml = new Dump(DumpSettings.builder().build()).dumpToString(policy);
      return PolicyReader.read("p", yaml).get(0) instanceof Reading.Invalid invalid
          ? invalid.problems()
          : List.of();
    }

    String causeWith(Object value, String below) {
      return problemsWith(value).stream()
          .filter(problem -> problem.field().equals(path + below))
          .map(Problem::cause)
          .collect(Collectors.joining());
    }

    Place child(String step, Object childSchema, UnaryOperator<Object> wrap) {
      return new Place(path + step, map(childSchema), value -> embed.apply(wrap.apply(value)));
    }
  }

  @Test
  void bothKnowTheSameFields() {
    for (Place place : having("properties")) {
      assertThat(expected(place.causeWith(Map.of(STRANGER, 1), "." + STRANGER)))
          .as(place.path())
          .containsExactlyInAnyOrderElementsOf(map(place.schema().get("properties")).keySet());
    }
  }

  @Test
  void bothKnowTheSameChoices() {
    for (Place place : having("enum")) {
      assertThat(expected(place.causeWith(STRANGER, "")))
          .as(place.path())
          .isEqualTo(place.schema().get("enum"));
    }
  }

  @Test
  void theReaderRequiresWhatTheSchemaRequires() {
    for (Place place : having("required")) {
      for (Object name : (List<?>) place.schema().get("required")) {
        assertThat(place.causeWith(Map.of(), "." + name))
            .as(place.path() + "." + name)
            .startsWith("is required");
      }
    }
  }

  @Test
  void bothHaveTheSameBounds() {
    for (String bound : List.of("minimum", "maximum")) {
      for (Place place : having(bound)) {
        long last = ((Number) place.schema().get(bound)).longValue();
        long beyond = last + (bound.equals("minimum") ? -1 : 1);
        assertThat(place.causeWith(beyond, "")).as(place.path()).isNotEmpty();
        assertThat(place.causeWith(last, "")).as(place.path()).doesNotContain("must be from");
        assertThat(place.causeWith(last, "")).isEqualTo(place.causeWith("" + last, ""));
      }
    }
  }

  @Test
  void theReaderRefusesWhatTheSchemaFindsTooLongOrTooShort() {
    for (Place place : having("maxItems")) {
      int max = (int) place.schema().get("maxItems");
      assertThat(place.causeWith(Collections.nCopies(max + 1, "a"), ""))
          .as(place.path())
          .endsWith("the most is " + max);
    }
    for (Place place : having("maxProperties")) {
      int max = (int) place.schema().get("maxProperties");
      var entries =
          IntStream.rangeClosed(0, max).boxed().collect(Collectors.toMap(i -> "a" + i, i -> 1));
      assertThat(place.causeWith(entries, "")).as(place.path()).endsWith("the most is " + max);
    }
    for (Place place : having("maxLength")) {
      String text = "a".repeat((int) place.schema().get("maxLength") + 1);
      assertThat(place.causeWith(text, ""))
          .as(place.path())
          .containsPattern("longer|at most|from 1");
    }
    for (Place place : having("minItems")) {
      assertThat(place.causeWith(List.of(), "")).as(place.path()).startsWith("must not be empty");
    }
  }

  @Test
  void theReaderRefusesNumbersWhereTheSchemaWantsAnythingElse() {
    for (Place place : having("type")) {
      assertThat(place.causeWith(0, "")).as(place.path()).isNotEmpty();
    }
  }

  @Test
  void everyFieldIsDescribedAndHasNoDefault() {
    for (Place place : PLACES) {
      assertThat(place.schema()).as(place.path()).doesNotContainKey("default");
      map(place.schema().getOrDefault("properties", Map.of()))
          .forEach((name, field) -> assertThat(map(field)).as(name).containsKey("description"));
    }
  }

  private static List<String> expected(String cause) {
    return List.of(cause.replaceFirst(".*expected (one of )?", "").split(", "));
  }

  private static List<Place> having(String keyword) {
    List<Place> places = PLACES.stream().filter(p -> p.schema().containsKey(keyword)).toList();
    assertThat(places).isNotEmpty();
    return places;
  }

  private static List<Place> places() {
    Object crd =
        new Load(LoadSettings.builder().build())
            .loadFromString(Project.read("crds/src/main/resources/crds/throttlepolicies.yaml"));
    Object schema = ((List<?>) map(map(crd).get("spec")).get("versions")).get(0);
    for (String step : List.of("schema", "openAPIV3Schema", "properties", "spec")) {
      schema = map(schema).get(step);
    }
    List<Place> places = new ArrayList<>();
    collect(new Place("spec", map(schema), value -> value), places);
    return places;
  }

  private static void collect(Place place, List<Place> places) {
    places.add(place);
    Map<String, Object> schema = place.schema();
    map(schema.getOrDefault("properties", Map.of()))
        .forEach(
            (name, field) ->
                collect(
                    place.child("." + name, field, value -> holding(place, name, value)), places));
    if (schema.containsKey("items")) {
      collect(place.child("[0]", schema.get("items"), value -> List.of(value)), places);
    }
    if (schema.containsKey("additionalProperties")) {
      collect(place.child(".a", schema.get("additionalProperties"), v -> Map.of("a", v)), places);
    }
  }

  /** A mapping with the field, and with those beside it that it would be refused without. */
  private static Map<String, Object> holding(Place parent, String name, Object value) {
    Map<String, Object> fields = new HashMap<>();
    if (parent.path().equals("spec.limits[0]") && !name.equals("pool")) {
      fields.put("key", List.of(Map.of("header", "a")));
    }
    if (name.equals("freePerRequest")) {
      fields.put("whenSpent", "Interrupt");
    }
    if (parent.path().equals("spec") && !name.equals("jwt")) {
      fields.put("jwt", List.of(Map.of("issuer", "https://a.example", "audiences", List.of("a"))));
    }
    if (name.equals("show") || name.equals("ignoreCase")) {
      fields.put("header", "a");
    }
    fields.put(name, value);
    return fields;
  }

  @SuppressWarnings("unchecked")
  private static Map<String, Object> map(Object node) {
    return (Map<String, Object>) node;
  }
}
