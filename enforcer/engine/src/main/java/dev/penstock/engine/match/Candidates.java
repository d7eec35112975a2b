package dev.penstock.engine.match;

import dev.penstock.policy.Match;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import org.agrona.collections.IntArrayList;
import org.jspecify.annotations.Nullable;

/**
 * The match entries that share a path. One that names a header's value or a host is looked up by
 * it. Those that differ only in method, address or regex are tried in turn.
 */
final class Candidates {
  private record Candidate(int id, RequestMatcher matcher, Match entry) {}

  private record HeaderIndex(String name, SliceMap<List<Candidate>> byValue) {
    @Nullable List<Candidate> candidatesOf(CharSequence value) {
      return byValue.get(value, 0, value.length());
    }
  }

  private final List<HeaderIndex> byHeader = new ArrayList<>(0);

  /** A wildcard is filed under its suffix, dot included. */
  private final SliceMap<List<Candidate>> byHost = new SliceMap<>();

  private final List<Candidate> others = new ArrayList<>(1);

  void add(int id, RequestMatcher matcher, Match entry) {
    listFor(entry).add(new Candidate(id, matcher, entry));
  }

  private List<Candidate> listFor(Match entry) {
    for (Match.Header header : entry.headers()) {
      if (header.value() != null) {
        return indexOf(header.name()).byValue().getOrAdd(header.value(), ArrayList::new);
      }
    }
    String host = entry.host();
    return host == null ? others : byHost.getOrAdd(host.replace("*", ""), ArrayList::new);
  }

  private HeaderIndex indexOf(String name) {
    for (HeaderIndex index : byHeader) {
      if (index.name().equals(name)) {
        return index;
      }
    }
    HeaderIndex index = new HeaderIndex(name, new SliceMap<>());
    byHeader.add(index);
    return index;
  }

  void find(ParsedRequest parsed, IntArrayList found) {
    RequestHead request = parsed.request();
    tryEach(others, parsed, found);
    for (int i = 0; i < byHeader.size(); i++) {
      findByHeader(byHeader.get(i), parsed, found);
    }
    String host = byHost.isEmpty() ? null : request.host();
    if (host != null) {
      findByHost(host, parsed, found);
    }
  }

  private static void findByHeader(HeaderIndex index, ParsedRequest parsed, IntArrayList found) {
    RequestHeaders headers = parsed.headers();
    CharSequence value = headers.get(index.name(), 0);
    boolean repeated = value != null && headers.get(index.name(), 1) != null;
    List<CharSequence> others = headers.otherwiseSpelled(index.name());
    if (!repeated && others.isEmpty()) {
      tryEach(value == null ? null : index.candidatesOf(value), parsed, found);
      return;
    }
    // Trying a candidate reads every value, so trying it for each would take quadratic time.
    Set<@Nullable List<Candidate>> named = Collections.newSetFromMap(new IdentityHashMap<>());
    for (int i = 0; (value = headers.get(index.name(), i)) != null; i++) {
      named.add(index.candidatesOf(value));
    }
    others.forEach(other -> named.add(index.candidatesOf(other)));
    named.forEach(candidates -> tryEach(candidates, parsed, found));
  }

  private void findByHost(String host, ParsedRequest parsed, IntArrayList found) {
    int end = RequestHeaders.hostEnd(host);
    // No name in DNS is longer, which keeps a Host made of dots from costing its length squared.
    for (int at = Math.max(0, end - 255); at < end; at = Slices.find(host, '.', at + 1, end)) {
      tryEach(byHost.get(host, at, end), parsed, found);
    }
  }

  private static void tryEach(
      @Nullable List<Candidate> candidates, ParsedRequest parsed, IntArrayList found) {
    for (int i = 0; candidates != null && i < candidates.size(); i++) {
      Candidate candidate = candidates.get(i);
      int at = found.size();
      while (at > 0 && found.getInt(at - 1) > candidate.id()) {
        at--;
      }
      boolean known = at > 0 && found.getInt(at - 1) == candidate.id();
      if (!known && candidate.matcher().mismatchBesidesPath(candidate.entry(), parsed) == null) {
        found.addInt(at, candidate.id());
      }
    }
  }
}
