-- purpose: The repository of each session: the place at which the links from its own end. They are followed three times.
SELECT p.session_id, coalesce(c.joins, b.joins, a.joins, p.place) AS repository
FROM session_places p
LEFT JOIN place_links a ON a.place = p.place LEFT JOIN place_links b ON b.place = a.joins LEFT JOIN place_links c ON c.place = b.joins
