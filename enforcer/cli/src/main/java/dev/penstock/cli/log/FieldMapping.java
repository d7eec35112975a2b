package dev.penstock.cli.log;

import static dev.penstock.policy.value.Spelling.quote;

import dev.penstock.cli.common.CommandException;
import dev.penstock.cli.common.LimitInputs;
import dev.penstock.policy.ClaimName;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What to take from each line, and from the fields of which names. Each thing taken has a slot:
 * first the {@link Column}s, then the headers, then the costs.
 */
@SuppressWarnings("EnumOrdinal")
public final class FieldMapping {
  static final int HOST_SLOT = Column.values().length;
  static final int FORWARDED_FOR_SLOT = HOST_SLOT + 1;

  private static final String HOST = "host";
  private static final String FORWARDED_FOR = "x-forwarded-for";
  private static final String HEADER_PREFIX = "header.";
  private static final String COST_PREFIX = "cost.";
  private static final Binding[] NONE = {};
  private static final List<String> HEADER_PLACES =
      List.of(
          "http_",
          "request.headers.",
          "req.headers.",
          "request_headers.",
          "http.request.headers.",
          "headers.",
          "request_");
  private static final Map<String, String> OTHER_HEADER_NAMES =
      Map.of(
          HOST,
          "authority vhost request.host requesthost url.domain server_name",
          FORWARDED_FOR,
          "forwarded_for x_forward_for xff",
          "user-agent",
          "agent useragent user_agent.original httprequest.useragent",
          "referer",
          "referrer http_referrer httprequest.referer",
          "x-request-id",
          "request_id req_id");

  /**
   * Says that a field fills a slot, unless the line also has one of a lower rank.
   *
   * @param unitNanos of a duration; 0 if the name does not tell
   */
  record Binding(int slot, int rank, long unitNanos) {
    /** The rank of a field that the user chose. */
    static final int CHOSEN = -1;
  }

  private final List<String> headers;
  private final List<String> costs;
  private final Map<String, Binding[]> bindings = new HashMap<>();

  /** The name that {@code --map} knows each slot by. */
  private final List<String> slots = new ArrayList<>();

  /** The fields that the user chose, and that no line has had yet. */
  private final IdentityHashMap<Binding, String> unseen = new IdentityHashMap<>();

  /**
   * Takes the columns, these headers (in lower case) and these reported costs.
   *
   * @param userMapping what the user gave to {@code --map}
   */
  public FieldMapping(
      Collection<String> headers, Collection<String> costs, Map<String, String> userMapping) {
    Set<String> allHeaders = new LinkedHashSet<>(List.of(HOST, FORWARDED_FOR));
    allHeaders.addAll(headers);
    this.headers = List.copyOf(allHeaders);
    this.costs = List.copyOf(costs);
    for (Column column : Column.values()) {
      addSlot(column.spelling, column.usualNames());
    }
    this.headers.forEach(header -> addSlot(slotNameOf(header), usualNamesOf(header)));
    costs.forEach(cost -> addSlot(COST_PREFIX + cost, List.of(cost, COST_PREFIX + cost)));
    userMapping.forEach(this::choose);
  }

  static int slotOf(Column column) {
    return column.ordinal();
  }

  int slotOfHeader(String name) {
    return slots.indexOf(slotNameOf(name));
  }

  /** What {@code --map} calls a header, a claim or the principal. */
  public static String slotNameOf(String header) {
    return header.startsWith(":") ? header.substring(1) : HEADER_PREFIX + header;
  }

  int slotOfCost(String name) {
    return slots.indexOf(COST_PREFIX + name);
  }

  int slots() {
    return slots.size();
  }

  List<String> headers() {
    return headers;
  }

  List<String> costs() {
    return costs;
  }

  Binding[] bindingsOf(String field) {
    return bindings.getOrDefault(normalized(field), NONE);
  }

  boolean bindsBelow(String field) {
    String prefix = normalized(field) + ".";
    return bindings.keySet().stream().anyMatch(name -> name.startsWith(prefix));
  }

  void markSeen(Binding chosen) {
    unseen.remove(chosen);
  }

  /** A misspelt {@code --map} would otherwise fall back to the usual names, unnoticed. */
  void requireChosenFieldsSeen() {
    if (!unseen.isEmpty()) {
      String field = Collections.min(unseen.values());
      throw new CommandException("--map: no line has a field named " + quote(field));
    }
  }

  static String normalized(String field) {
    return field.toLowerCase(Locale.ROOT).replace('-', '_');
  }

  private static List<String> usualNamesOf(String header) {
    if (header.equals(LimitInputs.PRINCIPAL)) {
      return List.of("principal", "remote_user", "clientusername", "user_id");
    }
    if (header.startsWith(LimitInputs.CLAIM)) {
      String claim =
          String.join(".", ClaimName.parse(header.substring(LimitInputs.CLAIM.length())).path());
      return Stream.of("jwt_claim_", "claims.", "jwt.", "claim.")
          .map(place -> place + claim)
          .toList();
    }
    List<String> names = new ArrayList<>();
    HEADER_PLACES.forEach(place -> names.add(place + header));
    if (OTHER_HEADER_NAMES.containsKey(header)) {
      names.addAll(List.of(OTHER_HEADER_NAMES.get(header).split(" ")));
    }
    names.add(header);
    return List.copyOf(names);
  }

  private void choose(String target, String field) {
    // The names of costs and claims are case-sensitive.
    boolean exact = target.startsWith(COST_PREFIX) || target.startsWith("claim.");
    for (int slot = 0; slot < slots.size(); slot++) {
      if (exact ? slots.get(slot).equals(target) : slots.get(slot).equalsIgnoreCase(target)) {
        unseen.put(bind(slot, Binding.CHOSEN, field), field);
        return;
      }
    }
    // One set of flags may serve many policies, so what these do not use is no error.
    if (!exact && !target.matches("header\\..*|principal")) {
      String columns = String.join(", ", slots.subList(0, HOST_SLOT));
      throw new CommandException(
          "--map: "
              + quote(target)
              + " is none of "
              + columns
              + ", header.NAME, cost.NAME, claim.NAME, principal");
    }
  }

  private void addSlot(String name, List<String> fields) {
    for (int rank = 0; rank < fields.size(); rank++) {
      bind(slots.size(), rank, fields.get(rank));
    }
    slots.add(name);
  }

  private Binding bind(int slot, int rank, String field) {
    int colon = slot == slotOf(Column.DURATION) ? field.lastIndexOf(':') : -1;
    long unit = colon < 0 ? 0 : NumberParser.nanosOfUnit(field.substring(colon + 1));
    if (colon >= 0 && unit == 0) {
      throw new CommandException(
          "--map: the unit in " + quote(field) + " is none of s, ms, us, ns");
    }
    String name = colon < 0 ? field : field.substring(0, colon);
    for (Binding usual : bindingsOf(name)) {
      // Choosing a field does not undo what its name tells.
      unit = unit == 0 && usual.slot == slot ? usual.unitNanos : unit;
    }
    Binding[] all = Arrays.copyOf(bindingsOf(name), bindingsOf(name).length + 1);
    all[all.length - 1] = new Binding(slot, rank, unit);
    bindings.put(normalized(name), all);
    return all[all.length - 1];
  }
}
