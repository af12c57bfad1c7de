select item,
       count(*) as frames,
       count(track) as with_face,
       round(stddev(roll), 1) as roll_sd,
       round(avg(qom), 3) as mean_qom
from motion
left join (from faces where is_main) using (corpus, item, frame)
group by item
order by item
