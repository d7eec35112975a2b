package dev.penstock.policy.read;

import dev.penstock.policy.Policy;
import dev.penstock.policy.document.JsonDocuments;
import dev.penstock.policy.document.Node;
import dev.penstock.policy.document.Node.Scalar;
import dev.penstock.policy.document.YamlDocuments;
import dev.penstock.policy.value.Names;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringWriter;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.api.YamlUnicodeReader;
import tools.jackson.core.JacksonException;

/**
 * Finds the ThrottlePolicies in YAML or JSON, and validates them. A text may hold several documents
 * and {@code List}s. Objects of other kinds are skipped, so the result may be empty.
 */
public final class PolicyReader {
  public static final String API_VERSION = "penstock.dev/v1alpha1";
  public static final String KIND = "ThrottlePolicy";

  /** The cause of a warning that those who know of a store may drop. */
  public static final String NEEDS_STORE =
      "without a store (--store, or the pod annotation penstock.dev/store-secret), every rollout"
          + " refills this window of an hour or more";

  private static final int MAX_SIZE = 32 << 20;
  private static final String TOO_LARGE = "is larger than 32 MiB";
  private static final String BYTE_ORDER_MARK = "\uFEFF";
  private static final List<String> OTHER_PENSTOCK_KINDS =
      List.of("ThrottleViolation", "ThrottleHold");

  private final String source;
  private final List<Reading> readings = new ArrayList<>();
  private final Map<String, Integer> lineOfPolicy = new HashMap<>();

  private PolicyReader(String source) {
    this.source = source;
  }

  /** Reads a file. Only the file system's errors are thrown; those of its content are readings. */
  public static List<Reading> read(Path file) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      return read(file.toString(), in);
    }
  }

  /** Reads UTF-8 or, after a byte-order mark, UTF-16, as kubectl does. */
  public static List<Reading> read(String source, InputStream in) throws IOException {
    byte[] bytes = in.readNBytes(MAX_SIZE + 1);
    if (bytes.length > MAX_SIZE) {
      return List.of(unreadable(source, 1, TOO_LARGE));
    }
    var text = new StringWriter(bytes.length);
    try {
      new YamlUnicodeReader(new ByteArrayInputStream(bytes)).transferTo(text);
    } catch (CharacterCodingException e) {
      return List.of(unreadable(source, 1, "is not UTF-8 text; save it as UTF-8"));
    }
    return read(source, text.toString());
  }

  /**
   * Reads a text, and never throws. A document that cannot be parsed is an {@link Reading.Invalid}
   * without a name, beside the readings of the other documents.
   *
   * @param source what problems call the text, such as its file's name
   */
  public static List<Reading> read(String source, String text) {
    if (text.length() > MAX_SIZE) {
      return List.of(unreadable(source, 1, TOO_LARGE));
    }
    var reader = new PolicyReader(source);
    boolean empty = true;
    for (Node document : documents(text)) {
      if (!document.isNull()) {
        empty = false;
        reader.readObject(document);
      }
    }
    return empty ? List.of(unreadable(source, 1, "is empty")) : List.copyOf(reader.readings);
  }

  private static List<Node> documents(String saved) {
    // Files that were joined with cat have a mark at the start of each.
    String text =
        ("\n" + saved.replace("\r\n", "\n").replace('\r', '\n'))
            .replace("\n" + BYTE_ORDER_MARK, "\n")
            .substring(1);
    if (!text.stripLeading().startsWith("{")) {
      return YamlDocuments.parse(text);
    }
    try {
      return JsonDocuments.parse(text);
    } catch (JacksonException e) {
      // YAML can start with a brace too.
      List<Node> yaml = YamlDocuments.parse(text);
      boolean meantAsJson = text.strip().matches("(?s)\\{\\s*+[\"/].*}");
      return meantAsJson && yaml.get(0) instanceof Node.Unreadable
          ? List.of(JsonDocuments.unreadable(e))
          : yaml;
    }
  }

  private void readObject(Node node) {
    if (node instanceof Node.Unreadable error) {
      readings.add(unreadable(source, error.line(), error.cause()));
      return;
    }
    Scalar again = startOfSecondObject(node);
    if (again != null) {
      String cause = again.text() + " is given twice; put a line of --- between two objects";
      readings.add(unreadable(source, again.line(), cause));
      return;
    }
    var problems = new ProblemCollector(source);
    var object = new Field(problems, node);
    String kind = peek(object.get("kind"));
    if (kind.equals("List") || kind.equals(KIND + "List")) {
      if (object.get("items").node() instanceof Node.Sequence items) {
        items.items().forEach(this::readObject);
      } else if (object.get("items").isSet()) {
        readings.add(unreadable(source, object.get("items").line(), "items must be a list"));
      }
    } else if (isMeantAsPolicy(peek(object.get("apiVersion")), kind)) {
      readings.add(readPolicy(object, problems));
    } else if (kind.isEmpty()) {
      // Were this skipped, a half-written file would read as the deletion of its policies.
      readings.add(unreadable(source, node.line(), "is not a Kubernetes object: it has no kind"));
    }
  }

  /** Objects that run together read as the first alone, which would hide the policies after it. */
  private static @Nullable Scalar startOfSecondObject(Node node) {
    if (node instanceof Node.Mapping object) {
      for (Node.Repeat repeat : object.repeats()) {
        if (repeat.cause().equals(Node.Repeat.TWICE)
            && List.of("apiVersion", "kind").contains(repeat.key().text())) {
          return repeat.key();
        }
      }
    }
    return null;
  }

  private static boolean isMeantAsPolicy(String apiVersion, String kind) {
    return kind.equalsIgnoreCase(KIND)
        || (apiVersion.startsWith("penstock.dev/")
            && !OTHER_PENSTOCK_KINDS.contains(kind.replaceFirst("List$", "")));
  }

  private Reading readPolicy(Field object, ProblemCollector problems) {
    object.withFields("apiVersion", "kind", "metadata", "spec", "status");
    object.get("apiVersion").required(API_VERSION).choice(new String[] {API_VERSION}, API_VERSION);
    object.get("kind").required(KIND).choice(new String[] {KIND}, KIND);
    Field metadata = object.get("metadata").required();
    metadata.withFields(
        "name",
        "namespace",
        "labels",
        "annotations",
        "generation",
        "generateName",
        "uid",
        "resourceVersion",
        "selfLink",
        "creationTimestamp",
        "deletionTimestamp",
        "deletionGracePeriodSeconds",
        "ownerReferences",
        "finalizers",
        "managedFields");
    Field nameField = metadata.get("name").required();
    String name = nameField.text(Names::dnsName);
    String namespace = metadata.get("namespace").text(text -> text, "");
    String id = namespace + "/" + name;
    Integer earlier = name == null ? null : lineOfPolicy.putIfAbsent(id, nameField.line());
    if (earlier != null) {
      nameField.error("the policy on line " + earlier + " has this name already");
    }
    long generation = metadata.get("generation").amount(0, Long.MAX_VALUE, 1);
    Policy policy =
        new SpecReader(object.get("spec").required()).read(name == null ? "" : name, generation);
    return problems.errorCount() == 0
        ? new Reading.Valid(policy, problems.warnings(), namespace, nameField.line())
        : new Reading.Invalid(name, generation, problems.errors());
  }

  private static String peek(Field field) {
    return field.node() instanceof Scalar scalar ? scalar.text() : "";
  }

  private static Reading unreadable(String source, int line, String cause) {
    return new Reading.Invalid(null, 0, List.of(new Problem(source, line, "", cause)));
  }
}
