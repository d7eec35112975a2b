package dev.penstock.policy.read;

import dev.penstock.policy.Policy;
import dev.penstock.policy.document.Manifests;
import dev.penstock.policy.document.Manifests.Role;
import dev.penstock.policy.document.Node;
import dev.penstock.policy.value.Names;
import dev.penstock.policy.value.Spelling;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.snakeyaml.engine.v2.api.YamlUnicodeReader;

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

  private static final List<String> OTHER_PENSTOCK_KINDS =
      List.of("ThrottleViolation", "ThrottleHold");

  private final String source;
  private final PolicyMemory memory;
  private final List<Reading> readings = new ArrayList<>();
  private final Map<String, Named> named = new HashMap<>();

  private record Named(int line, int indexOfReading) {}

  private PolicyReader(String source, PolicyMemory memory) {
    this.source = source;
    this.memory = memory;
  }

  /** Reads a file. Only the file system's errors are thrown; those of its content are readings. */
  public static List<Reading> read(Path file) throws IOException {
    return read(file, PolicyMemory.forCommand());
  }

  /** Reads one of several files that share memory, which may later replace some of the readings. */
  public static List<Reading> read(Path file, PolicyMemory memory) throws IOException {
    var reader = new PolicyReader(file.toString(), memory);
    if (Files.isRegularFile(file)) {
      // The reader takes UTF-8 or, after a byte-order mark, UTF-16, as kubectl does.
      return reader.read(Files.size(file), () -> new YamlUnicodeReader(Files.newInputStream(file)));
    }
    try (InputStream pipe = Files.newInputStream(file)) {
      return reader.read(pipe);
    }
  }

  /** Reads a stream as it would a file, but holds all of its bytes meanwhile. */
  public static List<Reading> read(String source, InputStream in) throws IOException {
    return new PolicyReader(source, PolicyMemory.forCommand()).read(in);
  }

  /**
   * Reads a text, and never throws. A document that cannot be parsed is an {@link Reading.Invalid}
   * without a name, beside the readings of the other documents. No policy is refused for its {@link
   * Footprint}: that is left to the caller.
   *
   * @param source what problems call the text, such as its file's name
   */
  public static List<Reading> read(String source, String text) {
    try {
      return new PolicyReader(source, PolicyMemory.unlimited())
          .read(text.length(), () -> Reader.of(text));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private List<Reading> read(InputStream in) throws IOException {
    byte[] bytes = in.readNBytes(Manifests.MAX_BYTES + 1);
    return read(bytes.length, () -> new YamlUnicodeReader(new ByteArrayInputStream(bytes)));
  }

  private List<Reading> read(long size, Manifests.Text text) throws IOException {
    try {
      if (size > Manifests.MAX_BYTES) {
        addUnreadable(1, "is larger than 32 MiB");
      } else if (!Manifests.read(text, new Receiver())) {
        addUnreadable(1, "is empty");
      }
    } catch (IOException e) {
      memory.keepOnly(readings, 0);
      if (!(e instanceof CharacterCodingException)) {
        throw e;
      }
      addUnreadable(1, "is not UTF-8 text; save it as UTF-8");
    }
    return readings;
  }

  private final class Receiver implements Manifests.Receiver {
    /** The number of readings, once the last of them has said that there are too many errors. */
    private int lastCount = Integer.MAX_VALUE;

    @Override
    public Role roleOf(String apiVersion, String kind) {
      if (kind.equals("List") || kind.equals(KIND + "List")) {
        return Role.LIST;
      }
      return kind.isEmpty() || isMeantAsPolicy(apiVersion, kind) ? Role.WANTED : Role.SKIPPED;
    }

    @Override
    public void accept(Node node) {
      if (isDone()) {
        return;
      }
      long errorsBefore = memory.errorCount();
      readObject(node);
      if (!isDone() && memory.errorCount() > errorsBefore && memory.hasTooManyErrors()) {
        addUnreadable(node.line(), PolicyMemory.TOO_MANY_ERRORS);
        lastCount = readings.size();
      }
    }

    private void readObject(Node node) {
      var problems = new ProblemCollector(source);
      var object = new Field(problems, node);
      String apiVersion = node instanceof Node.Mapping mapping ? mapping.textOf("apiVersion") : "";
      String kind = node instanceof Node.Mapping mapping ? mapping.textOf("kind") : "";
      if (node instanceof Node.Unreadable error) {
        addUnreadable(error.line(), error.cause());
      } else if (roleOf(apiVersion, kind) == Role.LIST) {
        if (object.get("items").node() instanceof Node.Sequence items) {
          items.items().forEach(this::accept);
        } else if (object.get("items").isSet()) {
          addUnreadable(object.get("items").line(), "items must be a list");
        }
      } else if (isMeantAsPolicy(apiVersion, kind)) {
        memory.add(source, readings, readPolicy(object, problems));
      } else if (kind.isEmpty()) {
        // Were this skipped, a half-written file would read as the deletion of its policies.
        addUnreadable(node.line(), "is not a Kubernetes object: it has no kind");
      }
    }

    @Override
    public int resultCount() {
      return readings.size();
    }

    @Override
    public void keepOnly(int count) {
      if (count < readings.size()) {
        memory.keepOnly(readings, count);
        named.values().removeIf(policy -> policy.indexOfReading() >= count);
        lastCount = Integer.MAX_VALUE;
      }
    }

    @Override
    public boolean isDone() {
      return readings.size() >= lastCount;
    }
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
    String namespace = metadata.get("namespace").text(text -> Spelling.printable(text, 253), "");
    String id = namespace + "/" + name;
    var here = new Named(nameField.line(), readings.size());
    Named earlier = name == null ? null : named.putIfAbsent(id, here);
    if (earlier != null) {
      nameField.error("the policy on line " + earlier.line() + " has this name already");
    }
    long generation = metadata.get("generation").amount(0, Long.MAX_VALUE, 1);
    Policy policy =
        new SpecReader(object.get("spec").required()).read(name == null ? "" : name, generation);
    return problems.errorCount() == 0
        ? new Reading.Valid(policy, problems.warnings(), namespace, nameField.line())
        : new Reading.Invalid(name, generation, problems.errors());
  }

  private void addUnreadable(int line, String cause) {
    memory.add(
        source,
        readings,
        new Reading.Invalid(null, 0, List.of(new Problem(source, line, "", cause))));
  }
}
