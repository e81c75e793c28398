import networkx as nx

QUESTIONS = [
    lambda graph: nx.single_source_dijkstra_path_length(graph, 0),
    lambda graph: nx.single_source_bellman_ford_path(graph, 0),
    lambda graph: nx.shortest_path(graph, 0, 4),
    lambda graph: nx.astar_path_length(graph, 0, 4),
    lambda graph: list(nx.minimum_spanning_tree(graph).edges),
    lambda graph: list(nx.minimum_spanning_edges(graph, algorithm="prim", data=False)),
    lambda graph: nx.betweenness_centrality(graph),
    lambda graph: nx.closeness_centrality(graph),
    lambda graph: nx.clustering(graph),
    lambda graph: nx.core_number(graph),
    lambda graph: nx.greedy_color(graph),
    lambda graph: nx.cycle_basis(graph),
    lambda graph: list(nx.find_cliques(graph)),
    lambda graph: list(nx.articulation_points(graph)),
    lambda graph: list(nx.dfs_postorder_nodes(graph, 0)),
    lambda graph: list(nx.all_simple_paths(graph, 0, 4, cutoff=3)),
    lambda graph: nx.eccentricity(graph),
    lambda graph: nx.maximum_flow_value(graph, 0, 4, capacity="weight"),
    lambda graph: sorted(map(sorted, nx.max_weight_matching(graph))),
    lambda graph: list(nx.topological_sort(nx.DiGraph(list(graph.edges)))),
]


def case(random):
    edges = [(random.randrange(node), node) for node in range(1, 6)]
    edges += [sorted(random.sample(range(6), 2)) for _ in range(random.randint(0, 4))]
    return random.choice(QUESTIONS), [(*edge, random.randint(1, 9)) for edge in edges]


def result(given):
    graph = nx.Graph()
    graph.add_nodes_from(range(6))
    graph.add_weighted_edges_from(given[1])
    return str(given[0](graph))
