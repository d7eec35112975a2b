package dev.penstock.engine;

import dev.penstock.engine.stats.LimitStats;
import dev.penstock.engine.time.SimulatedClock;
import dev.penstock.policy.Policy;
import dev.penstock.policy.address.IpAddress;
import dev.penstock.policy.read.PolicyReader;
import dev.penstock.policy.read.Reading;
import dev.penstock.report.Report.LimitReport;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** An engine on a simulated clock, with policies in YAML and requests that poll themselves. */
final class EngineFixture {
  static final Instant START = Instant.parse("2027-01-02T12:00:00Z");

  final SimulatedClock clock;
  final Engine engine;

  EngineFixture(String... limits) {
    this(new SimulatedClock(START), limits);
  }

  EngineFixture(SimulatedClock clock, String... limits) {
    this(clock, new Engine(clock));
    if (limits.length > 0) {
      apply(limits);
    }
  }

  EngineFixture(SimulatedClock clock, Engine engine) {
    this.clock = clock;
    this.engine = engine;
  }

  /** Each limit is the inside of a YAML flow mapping. */
  void apply(String... limits) {
    applyWith("trustedProxies: []", limits);
  }

  void applyWith(String specFields, String... limits) {
    engine.apply(List.of(policy("shop", specFields, limits)));
  }

  static Policy policy(String name, String specFields, String... limits) {
    String yaml =
        """
        apiVersion: penstock.dev/v1alpha1
        kind: ThrottlePolicy
        metadata: {name: %s}
        spec: {selector: {}, %s, limits: [{%s}]}
        """
            .formatted(name, specFields, String.join("}, {", limits));
    return read(yaml);
  }

  static Policy read(String yaml) {
    Reading reading = PolicyReader.read("test", yaml).get(0);
    if (reading instanceof Reading.Valid valid) {
      return valid.policy();
    }
    throw new AssertionError(reading);
  }

  /** A GET from 192.0.2.1, with header names and values in turn. */
  static Request request(String target, String... headers) {
    return request("GET", "192.0.2.1", target, List.of(headers));
  }

  static Request request(String method, String peer, String target, List<String> headers) {
    Map<String, List<String>> map = new LinkedHashMap<>();
    for (int i = 0; i < headers.size(); i += 2) {
      map.computeIfAbsent(headers.get(i), name -> new ArrayList<>()).add(headers.get(i + 1));
    }
    return new SimpleRequest(method, target, map, IpAddress.parse(peer));
  }

  static Request tenant(String name) {
    return request("/", "x-tenant", name);
  }

  Call send(Request request) {
    return new Call(request, null);
  }

  Call send() {
    return send(request("/"));
  }

  /** Sends a request that, once admitted, ends by itself after that long. */
  Call send(Request request, Duration work) {
    return new Call(request, work);
  }

  List<Call> sendMany(int count, Request request, Duration work) {
    return IntStream.range(0, count).mapToObj(i -> send(request, work)).toList();
  }

  /** How many of that many requests, each finished at once, are admitted. */
  int admitted(int count, Request request) {
    Ticket ticket = engine.newTicket(() -> {});
    int admitted = 0;
    for (int i = 0; i < count; i++) {
      admitted += ticket.admit(request) == Ticket.State.ADMITTED ? 1 : 0;
      ticket.finish(Ticket.Ending.SERVED);
    }
    return admitted;
  }

  void advance(long millis) {
    clock.advance(Duration.ofMillis(millis));
  }

  LimitReport report(String limit) {
    return engine.report().policies().get(0).limits().stream()
        .filter(report -> report.name().equals(limit))
        .findFirst()
        .orElseThrow();
  }

  LimitStats stats(String limit) {
    return engine.stats().stream()
        .filter(stats -> stats.id().limit().equals(limit))
        .findFirst()
        .orElseThrow();
  }

  final class Call {
    final Ticket ticket = engine.newTicket(this::wake);
    final long sentAt = clock.nanos();
    private final Duration work;
    Ticket.State state;
    long decidedAt = -1;

    private Call(Request request, Duration work) {
      this.work = work;
      become(ticket.admit(request));
    }

    private void wake() {
      if (state == Ticket.State.WAITING) {
        become(ticket.poll());
      }
    }

    private void become(Ticket.State next) {
      state = next;
      decidedAt = next == Ticket.State.WAITING ? -1 : clock.nanos();
      if (next == Ticket.State.ADMITTED && work != null) {
        clock.after(work.toNanos(), this::finish);
      }
    }

    boolean admitted() {
      return state == Ticket.State.ADMITTED;
    }

    boolean waiting() {
      return state == Ticket.State.WAITING;
    }

    boolean refused() {
      return state == Ticket.State.REFUSED;
    }

    /** 0 unless it was refused. */
    int status() {
      return refused() ? ticket.refusal().status() : 0;
    }

    long waitedMillis() {
      return (decidedAt - sentAt) / 1_000_000;
    }

    RequestCharges charges() {
      return ticket.charges();
    }

    void finish() {
      ticket.finish(Ticket.Ending.SERVED);
    }

    void hangUp() {
      state = Ticket.State.IDLE;
      ticket.finish(Ticket.Ending.NEVER_SERVED);
    }
  }
}
