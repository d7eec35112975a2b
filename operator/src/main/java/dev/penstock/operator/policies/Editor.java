package dev.penstock.operator.policies;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.penstock.operator.policies.Verdict.Version;
import dev.penstock.operator.resources.ThrottlePolicy;
import dev.penstock.policy.Policy;
import dev.penstock.policy.PoolSpec;
import dev.penstock.policy.read.PolicyReader;
import dev.penstock.policy.read.Problem;
import dev.penstock.policy.read.Reading;
import dev.penstock.wire.NamespaceConfig;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** Decides which version of each policy goes into a namespace's ConfigMap. Pure. */
public final class Editor {
  /** A ConfigMap's 1 MiB, less room for the operator's address and authorities. */
  static final int ROOM = (1 << 20) - (8 << 10);

  /** Covers the punctuation and field names around one mention of a policy or a pool. */
  private static final int OVERHEAD = 64;

  private static final int MAX_PROBLEMS = 10;

  private Editor() {}

  /**
   * A verdict for each resource, by name. A version in force never loses its place to another.
   *
   * @param previous this leader's last verdicts, which are trusted over the ConfigMap
   * @param published the ConfigMap's entries, which hold the last good versions of earlier leaders
   */
  public static Map<String, Verdict> decide(
      List<ThrottlePolicy> resources,
      Map<String, Verdict> previous,
      Map<String, String> published) {
    var verdicts = new HashMap<String, Verdict>();
    for (ThrottlePolicy resource : resources) {
      String name = resource.getMetadata().getName();
      verdicts.put(name, read(resource, previous.get(name), published.get(name)));
    }
    long used = verdicts.values().stream().mapToLong(verdict -> bytes(verdict.inForce())).sum();
    // Those that make room go first, and then those that need least.
    var changes =
        verdicts.entrySet().stream()
            .filter(entry -> entry.getValue().isTooLarge())
            .sorted(
                Comparator.<Map.Entry<String, Verdict>>comparingLong(e -> growth(e.getValue()))
                    .thenComparing(Map.Entry::getKey))
            .toList();
    for (var change : changes) {
      Verdict verdict = change.getValue();
      if (growth(verdict) <= 0 || used + growth(verdict) <= ROOM) {
        used += growth(verdict);
        change.setValue(
            new Verdict(
                verdict.uid(),
                verdict.generation(),
                verdict.latest(),
                "",
                verdict.latest(),
                false));
      }
    }
    return verdicts;
  }

  /** The resource's verdict if its latest generation is given no room. */
  private static Verdict read(
      ThrottlePolicy resource, @Nullable Verdict previous, @Nullable String published) {
    ObjectMeta metadata = resource.getMetadata();
    if (previous != null && previous.isAbout(metadata)) {
      return previous;
    }
    String uid = metadata.getUid();
    Version lastGood =
        previous != null && previous.uid().equals(uid)
            ? previous.inForce()
            : recover(published, metadata);
    boolean lost = lastGood == null && (mentions(published, uid) || wasInForce(resource));
    String json = entry(resource);
    Reading reading = PolicyReader.read(metadata.getName(), json).get(0);
    if (reading instanceof Reading.Valid valid) {
      return new Verdict(uid, metadata.getGeneration(), version(json, valid), "", lastGood, lost);
    }
    String problems = summary(((Reading.Invalid) reading).problems());
    return new Verdict(uid, metadata.getGeneration(), null, problems, lastGood, lost);
  }

  /** A policy that was deleted and made again does not inherit the old one's entry. */
  private static @Nullable Version recover(@Nullable String entry, ObjectMeta metadata) {
    if (entry == null || !mentions(entry, metadata.getUid())) {
      return null;
    }
    List<Reading> readings = PolicyReader.read(metadata.getName(), entry);
    return readings.size() == 1
            && readings.get(0) instanceof Reading.Valid valid
            && valid.policy().name().equals(metadata.getName())
        ? version(entry, valid)
        : null;
  }

  private static boolean mentions(@Nullable String entry, String uid) {
    return entry != null && entry.contains("\"uid\":\"" + uid + '"');
  }

  private static boolean wasInForce(ThrottlePolicy resource) {
    return resource.getStatus() != null && resource.getStatus().generationInForce() != null;
  }

  /** Only what the user set, so that an older enforcer meets no field that it does not know. */
  private static String entry(ThrottlePolicy resource) {
    ObjectNode json = JsonNodeFactory.instance.objectNode();
    json.put("apiVersion", resource.getApiVersion()).put("kind", resource.getKind());
    json.putObject("metadata")
        .put("name", resource.getMetadata().getName())
        .put("uid", resource.getMetadata().getUid())
        .put("generation", resource.getMetadata().getGeneration());
    if (resource.getSpec() != null) {
      json.set("spec", resource.getSpec());
    }
    return json.toString();
  }

  /** Room is kept for every pool to be listed as paused, so that pausing can never fail. */
  private static Version version(String json, Reading.Valid valid) {
    Policy policy = valid.policy();
    int mention = policy.name().length() + OVERHEAD;
    int pools =
        policy.limits().stream()
            .filter(limit -> limit.rule() instanceof PoolSpec)
            .mapToInt(limit -> mention + limit.name().length())
            .sum();
    int bytes = json.getBytes(UTF_8).length + 2 * mention + pools;
    return new Version(json, NamespaceConfig.digestOf(json), bytes, policy, valid.warnings());
  }

  /** The first few problems, on one line. */
  public static String summary(List<Problem> problems) {
    String first =
        problems.stream()
            .limit(MAX_PROBLEMS)
            .map(Problem::message)
            .collect(Collectors.joining("; "));
    int more = problems.size() - MAX_PROBLEMS;
    return more > 0 ? first + "; and " + more + " more" : first;
  }

  private static long growth(Verdict verdict) {
    return bytes(verdict.latest()) - bytes(verdict.inForce());
  }

  private static long bytes(@Nullable Version version) {
    return version == null ? 0 : version.bytes();
  }
}
