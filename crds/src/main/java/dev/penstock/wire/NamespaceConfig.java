package dev.penstock.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.penstock.policy.KeyHash;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.value.Spelling;
import java.io.ByteArrayInputStream;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;

/**
 * All that the pods of a namespace are told: the contents of the ConfigMap {@value #CONFIG_MAP}.
 *
 * <p>Each policy has an entry of its own, and {@value #INDEX} lists them. An entry that is lost is
 * therefore an error, and never looks like a policy that was deleted.
 *
 * @param policies each policy's JSON, by its name
 * @param readyPods for each policy that has a limit of Cluster scope, the pods that share it
 * @param pausedPools pools that are paused, themselves or from above
 */
public record NamespaceConfig(
    Map<String, String> policies,
    Map<String, Integer> readyPods,
    Set<LimitId> pausedPools,
    @Nullable Operator operator) {
  public static final String CONFIG_MAP = "penstock-policies";
  public static final String INDEX = "index.json";
  public static final NamespaceConfig EMPTY =
      new NamespaceConfig(Map.of(), Map.of(), Set.of(), null);

  private static final int VERSION = 1;
  private static final int LONGEST_PLAIN_NAME = 200;

  /**
   * Where reports and holds go.
   *
   * @param url {@code https://host:port}, without a path
   * @param caPem one or more certificates to trust there
   */
  public record Operator(String url, String caPem) {}

  /**
   * Names one version of a policy's entry, UID and all. A generation does not: it starts again when
   * a policy is made anew, and goes back when etcd is restored.
   */
  public static String digestOf(String entry) {
    return KeyHash.of(entry);
  }

  /** The key of a policy's entry, which is also its file's name in a mounted volume. */
  public static String entryOf(String policy) {
    // A key may be no longer than a name, so the longest names leave no room for the suffix.
    String stem =
        policy.length() <= LONGEST_PLAIN_NAME
            ? policy
            : policy.substring(0, LONGEST_PLAIN_NAME)
                + "_"
                + UUID.nameUUIDFromBytes(policy.getBytes(UTF_8));
    return stem + ".policy.json";
  }

  /** The ConfigMap's {@code data}. Equal configurations give equal data. */
  public Map<String, String> encode() {
    var data = new TreeMap<String, String>();
    policies.forEach((name, json) -> data.put(entryOf(name), json));
    data.put(INDEX, new String(Json.object(this::writeIndex), UTF_8));
    return data;
  }

  private void writeIndex(JsonGenerator out) {
    out.writeNumberProperty("version", VERSION);
    List<String> names = policies.keySet().stream().sorted().toList();
    Json.writeObjects(out, "policies", names, name -> writePolicy(out, name));
    List<LimitId> pools =
        pausedPools.stream().sorted(Comparator.comparing(LimitId::toString)).toList();
    Json.writeObjects(out, "pausedPools", pools, pool -> Json.writeLimitId(out, pool));
    if (operator != null) {
      out.writeObjectPropertyStart("operator");
      out.writeStringProperty("url", operator.url());
      out.writeStringProperty("ca", operator.caPem());
      out.writeEndObject();
    }
  }

  private void writePolicy(JsonGenerator out, String name) {
    out.writeStringProperty("name", name);
    Integer pods = readyPods.get(name);
    if (pods != null) {
      out.writeNumberProperty("readyPods", pods);
    }
  }

  /**
   * Reads the ConfigMap's {@code data}, or a mounted volume's files by name.
   *
   * @throws IllegalArgumentException if it is damaged or of another version: keep what you have
   */
  public static NamespaceConfig decode(Map<String, String> data) {
    Json index = Json.parseConfigMap(new ByteArrayInputStream(entry(data, INDEX).getBytes(UTF_8)));
    index.requireVersion(VERSION);
    var policies = new TreeMap<String, String>();
    var readyPods = new TreeMap<String, Integer>();
    for (Json policy : index.objects("policies")) {
      String name = policy.text("name");
      policies.put(name, entry(data, entryOf(name)));
      if (policy.has("readyPods")) {
        readyPods.put(name, (int) Math.min(policy.count("readyPods"), Integer.MAX_VALUE));
      }
    }
    var paused = new HashSet<>(index.objects("pausedPools", Json::limitId));
    Operator operator = null;
    if (index.has("operator")) {
      Json json = index.child("operator");
      operator = new Operator(json.text("url"), json.text("ca"));
    }
    return new NamespaceConfig(policies, readyPods, paused, operator);
  }

  private static String entry(Map<String, String> data, String key) {
    String entry = data.get(key);
    if (entry == null) {
      throw new IllegalArgumentException(
          "the entry " + Spelling.printable(key, 253) + " is missing");
    }
    return entry;
  }
}
