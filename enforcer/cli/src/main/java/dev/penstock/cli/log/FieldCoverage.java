package dev.penstock.cli.log;

import dev.penstock.policy.address.IpAddress;
import dev.penstock.policy.address.IpRange;
import java.util.List;

/** What one log turned out to hold: how many of its requests tell each thing. */
public final class FieldCoverage {
  private final String name;
  private final FieldMapping mapping;
  private final List<List<IpRange>> proxyLists;
  private final long[] logging;
  private final long[] hiddenByProxies;
  private long requests;
  private long withPeer;
  private boolean hasQueries;
  private long withDuration;

  FieldCoverage(String name, FieldMapping mapping, List<List<IpRange>> proxyLists) {
    this.name = name;
    this.mapping = mapping;
    this.proxyLists = proxyLists;
    this.logging = new long[mapping.slots()];
    this.hiddenByProxies = new long[proxyLists.size()];
  }

  void count(LineFields line, RequestDecoder request) {
    requests++;
    for (int slot = 0; slot < logging.length; slot++) {
      logging[slot] += line.logs(slot) ? 1 : 0;
    }
    withDuration += request.durationNanos >= 0 ? 1 : 0;
    hasQueries = hasQueries || request.target.find('?', 0) < request.target.length();
    IpAddress peer = request.peer;
    if (peer != null) {
      withPeer++;
      for (int i = 0;
          i < hiddenByProxies.length && !line.logs(FieldMapping.FORWARDED_FOR_SLOT);
          i++) {
        hiddenByProxies[i] += isAmong(proxyLists.get(i), peer) ? 1 : 0;
      }
    }
  }

  private static boolean isAmong(List<IpRange> ranges, IpAddress address) {
    for (int i = 0; i < ranges.size(); i++) {
      if (ranges.get(i).contains(address)) {
        return true;
      }
    }
    return false;
  }

  public String name() {
    return name;
  }

  public long requests() {
    return requests;
  }

  /** Those with a field for it, even one that is blank or makes no sense. */
  public long logging(Column column) {
    return logging[FieldMapping.slotOf(column)];
  }

  public long withDuration() {
    return withDuration;
  }

  public long withPeer() {
    return withPeer;
  }

  /** Those that came from one of these proxies, without a word of whom it was acting for. */
  public long hiddenBy(List<IpRange> trustedProxies) {
    return hiddenByProxies[proxyLists.indexOf(trustedProxies)];
  }

  public boolean hasQueries() {
    return hasQueries;
  }

  // One line is proof of these, since JSON logs leave out what a request did not have.

  public boolean hasHeader(String lowerCaseName) {
    return logging[mapping.slotOfHeader(lowerCaseName)] > 0;
  }

  public boolean hasCost(String cost) {
    return logging[mapping.slotOfCost(cost)] > 0;
  }
}
