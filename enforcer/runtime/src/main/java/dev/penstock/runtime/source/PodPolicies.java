package dev.penstock.runtime.source;

import dev.penstock.policy.Policy;
import dev.penstock.policy.read.Footprint;
import dev.penstock.policy.read.PolicyMemory;
import dev.penstock.policy.read.PolicyReader;
import dev.penstock.policy.read.Problem;
import dev.penstock.policy.read.Reading;
import dev.penstock.wire.NamespaceConfig;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The last good version of each entry of a ConfigMap, and what is wrong with the newest. Only those
 * that select this pod stay parsed.
 */
final class PodPolicies {
  private static final System.Logger LOG = System.getLogger(PodPolicies.class.getName());

  /** Of replaced versions that select other pods, which count only if this pod's labels change. */
  private static final int MAX_SPARE_CHARS = 1 << 20;

  /** The policy is null unless it selects this pod. */
  private record Good(String json, String digest, @Nullable Policy policy) {
    Good(String json, @Nullable Policy policy) {
      this(json, NamespaceConfig.digestOf(json), policy);
    }

    long bytes() {
      return json.length() + (policy == null ? 0 : Footprint.of(policy));
    }
  }

  private record Entry(
      String newestJson, @Nullable Good lastGood, Reading.@Nullable Invalid invalid) {
    @Nullable Policy policy() {
      return lastGood == null ? null : lastGood.policy();
    }

    String goodOrNewestJson() {
      return lastGood == null ? newestJson : lastGood.json();
    }
  }

  private SortedMap<String, Entry> entries = new TreeMap<>();
  private Map<String, String> labels = Map.of();

  /** Takes each policy's newest JSON, by its name. */
  void update(Map<String, String> newest) {
    boolean mayHaveRoom = !newest.equals(each(Entry::newestJson));
    read(
        newest,
        last -> mayHaveRoom && last.invalid() != null && PolicyMemory.isRefusal(last.invalid()));
  }

  void setLabels(Map<String, String> next) {
    if (!next.equals(labels)) {
      labels = next;
      Map<String, String> newest = each(Entry::newestJson);
      read(goodJson(), _ -> true);
      read(newest, _ -> false);
    }
  }

  /** Each policy's last good JSON, or its newest if none was good. */
  Map<String, String> goodJson() {
    return each(Entry::goodOrNewestJson);
  }

  ActivePolicies active(NamespaceConfig config) {
    List<Policy> selecting = new ArrayList<>();
    Map<String, String> digests = new HashMap<>();
    Map<String, String> errors = new HashMap<>();
    entries.forEach(
        (name, entry) -> {
          Good good = entry.lastGood();
          if (good != null && good.policy() != null) {
            selecting.add(good.policy());
            digests.put(name, good.digest());
          }
          // Whom an unreadable version selects is not known, so it may be this pod.
          if (entry.invalid() != null) {
            errors.put(name, entry.invalid().summary(Problem::message));
          }
        });
    return new ActivePolicies(
        selecting, digests, errors, config.readyPods(), config.pausedPools(), config.operator());
  }

  /** Reads the entries that have changed, and those that {@code again} picks. */
  private void read(Map<String, String> jsons, Predicate<Entry> again) {
    var memory = new PolicyMemory(this::inForce);
    SortedMap<String, Entry> next = new TreeMap<>();
    Map<String, List<Reading>> changed = new TreeMap<>();
    jsons.forEach(
        (name, json) -> {
          Entry last = entries.get(name);
          if (last != null && last.newestJson().equals(json) && !again.test(last)) {
            next.put(name, last);
            return;
          }
          Reading reading = parse(name, json);
          if (reading instanceof Reading.Valid valid
              && !valid.policy().selector().selects(labels)) {
            next.put(name, new Entry(json, new Good(json, null), null));
          } else {
            memory.add(name, changed.computeIfAbsent(name, _ -> new ArrayList<>()), reading);
          }
        });
    do {
      jsons.forEach(
          (name, json) -> {
            List<Reading> readings = changed.get(name);
            if (readings != null) {
              next.put(name, entryOf(name, json, readings.getFirst()));
            }
          });
    } while (memory.refuseToFit(bytesOf(next.values())));
    dropSpares(next);
    next.forEach(this::logIfNew);
    entries = next;
  }

  private @Nullable Good lastGood(String name) {
    Entry entry = entries.get(name);
    return entry == null ? null : entry.lastGood();
  }

  private @Nullable Policy inForce(String name) {
    Good good = lastGood(name);
    return good == null ? null : good.policy();
  }

  private Entry entryOf(String name, String json, Reading reading) {
    return switch (reading) {
      case Reading.Valid valid -> new Entry(json, new Good(json, valid.policy()), null);
      case Reading.Invalid invalid -> new Entry(json, lastGood(name), invalid);
    };
  }

  private static Reading parse(String name, String json) {
    List<Reading> readings = PolicyReader.read(name, json);
    if (readings.size() == 1
        && !(readings.getFirst() instanceof Reading.Valid valid
            && !valid.policy().name().equals(name))) {
      return readings.getFirst();
    }
    var problem = new Problem(name, 1, "", "the entry does not hold this one policy");
    return new Reading.Invalid(name, 0, List.of(problem));
  }

  private static long bytesOf(Collection<Entry> all) {
    return all.stream().map(Entry::lastGood).filter(Objects::nonNull).mapToLong(Good::bytes).sum();
  }

  private static void dropSpares(Map<String, Entry> all) {
    long chars = 0;
    for (Map.Entry<String, Entry> named : all.entrySet()) {
      Entry entry = named.getValue();
      if (entry.invalid() != null && entry.lastGood() != null && entry.policy() == null) {
        chars += entry.lastGood().json().length();
        if (chars > MAX_SPARE_CHARS) {
          named.setValue(new Entry(entry.newestJson(), null, entry.invalid()));
        }
      }
    }
  }

  private void logIfNew(String name, Entry entry) {
    Entry last = entries.get(name);
    if (entry.invalid() != null && (last == null || !entry.invalid().equals(last.invalid()))) {
      LOG.log(
          Level.WARNING,
          "Not applying policy=" + name + ": " + entry.invalid().summary(Problem::message));
    }
  }

  private Map<String, String> each(Function<Entry, String> json) {
    Map<String, String> all = new TreeMap<>();
    entries.forEach((name, entry) -> all.put(name, json.apply(entry)));
    return all;
  }
}
