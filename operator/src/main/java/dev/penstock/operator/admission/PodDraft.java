package dev.penstock.operator.admission;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** A copy of a pod that injection edits, with the warnings that its author will see. */
final class PodDraft {
  static final List<String> MESH_PROXIES = List.of("istio-proxy", "linkerd-proxy");

  private final ObjectNode pod;
  private final List<String> warnings = new ArrayList<>();

  PodDraft(ObjectNode original) {
    pod = original.deepCopy();
  }

  ObjectNode json() {
    return pod;
  }

  ObjectNode spec() {
    return pod.withObjectProperty("spec");
  }

  Optional<String> label(String name) {
    return Optional.ofNullable(pod.at("/metadata/labels").path(name).stringValue(null));
  }

  Optional<String> annotation(String name) {
    return Optional.ofNullable(pod.at("/metadata/annotations").path(name).stringValue(null))
        .map(String::strip);
  }

  void annotate(String name, String value) {
    pod.withObject("/metadata/annotations").put(name, value);
  }

  /** The containers that run for the pod's whole life: ordinary ones, then native sidecars. */
  List<ObjectNode> applications() {
    var sidecars =
        items(spec(), "initContainers")
            .filter(c -> c.path("restartPolicy").asString("").equals("Always"));
    return Stream.concat(items(spec(), "containers"), sidecars).toList();
  }

  boolean hasContainer(String name) {
    return hasNamed(spec(), "containers", name) || hasNamed(spec(), "initContainers", name);
  }

  /** Puts a container ahead of all others, which may then count on it. */
  void addFirst(ObjectNode initContainer) {
    String name = initContainer.path("name").asString("");
    if (hasContainer(name)) {
      throw new AdmissionDenied("the container name %s is Penstock's; rename that container", name);
    }
    spec().withArrayProperty("initContainers").insert(0, initContainer);
  }

  void addVolume(JsonNode volume) {
    String name = volume.path("name").asString("");
    if (hasNamed(spec(), "volumes", name)) {
      throw new AdmissionDenied("the volume name %s is Penstock's; rename that volume", name);
    }
    spec().withArrayProperty("volumes").add(volume);
  }

  void warn(String warning) {
    warnings.add(warning);
  }

  List<String> warnings() {
    return List.copyOf(warnings);
  }

  /** The objects in a list, which may be absent. */
  static Stream<ObjectNode> items(JsonNode parent, String list) {
    return parent.path(list) instanceof ArrayNode array
        ? array.valueStream().filter(JsonNode::isObject).map(ObjectNode.class::cast)
        : Stream.empty();
  }

  static boolean hasNamed(JsonNode parent, String list, String name) {
    return items(parent, list).anyMatch(item -> item.path("name").asString("").equals(name));
  }
}
